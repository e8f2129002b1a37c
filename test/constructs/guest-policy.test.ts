import { addGroup, newStack, synthesize } from "../testbed/synth";

const RETAINED = [{ device: "/dev/xvdd", size: 1, deleteOnTermination: false }];
const REPORTS = {
  Action: "ec2:CreateTags",
  Resource: "arn:*:ec2:*:*:instance/*",
  Condition: {
    StringLike: { "ec2:SourceInstanceARN": "arn:*/$${ec2:InstanceID}" },
    "ForAllValues:StringEquals": { "aws:TagKeys": ["ivol:status", "ivol:usage"] },
  },
};
const OWNED = { "aws:ResourceTag/ivol:cluster": "prod", "aws:ResourceTag/ivol:group": "db" };

function statements(props) {
  const policy = synthesize({ db: props }).resource.aws_iam_role_policy?.ivol_db.policy;
  // An expression in the policy has quotes of its own until Terraform has evaluated it.
  return policy && JSON.parse(policy.replace(/\$\{coalesce\((.*?), .*?\)\}/g, "$1")).Statement;
}

test("the role may set two tags, on volumes that are already the group's, its own instance's state, and nothing else", () => {
  expect(statements({ volumes: RETAINED })).toMatchObject([
    { Action: "ec2:DescribeVolumes" },
    {
      Action: "ec2:CreateTags",
      Resource: "arn:*:ec2:*:*:volume/*",
      Condition: {
        StringEquals: OWNED,
        "ForAllValues:StringEquals": { "aws:TagKeys": ["ivol:device", "ivol:retain"] },
      },
    },
    REPORTS,
  ]);
});

test("under a launch configuration it may tag only after an opt-in, and never a volume with another owner", () => {
  const props = { launch: "LaunchConfiguration", volumes: RETAINED };
  expect(statements(props)).toBeUndefined();
  expect(statements({ ...props, iam: { tagUntaggedVolumes: true } })[1].Condition.StringEqualsIfExists).toMatchObject(
    OWNED,
  );
});

test("a slot's role may attach the group's volumes by ARN, with a grant on their keys, and may not detach or delete", () => {
  const key = "arn:aws:kms:us-east-1:111122223333:key/abc";
  const found = statements({
    slots: ["a", "b"].map((name) => ({ name, subnet: "subnet-1" })),
    volumes: [
      { device: "/dev/xvdd", size: 1, persistent: true, key },
      { device: "/dev/xvde", size: 1, persistent: true, encrypted: false },
    ],
  });
  expect(found.slice(2)).toMatchObject([
    {
      Action: "ec2:AttachVolume",
      Resource: ["a__d", "a__e", "b__d", "b__e"].map((id) => `\${aws_ebs_volume.ivol_db__${id}.arn}`),
    },
    { Action: "ec2:AttachVolume", Resource: "arn:*:ec2:*:*:instance/*", Condition: { StringEquals: OWNED } },
    { Action: "kms:CreateGrant", Resource: [key], Condition: { Bool: { "kms:GrantIsForAWSResource": "true" } } },
    REPORTS,
  ]);
});

test("the policy is there for a profile of the user's own", () => {
  const { guestPolicy, role } = addGroup(newStack(), "db", { volumes: RETAINED, iam: { profile: "mine" } });
  expect(role).toBeUndefined();
  expect(JSON.parse(guestPolicy!).Statement).toEqual(statements({ volumes: RETAINED }));
});
