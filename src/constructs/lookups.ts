import { DataAwsAmi } from "@cdktf/provider-aws/lib/data-aws-ami";
import { DataAwsKmsKey } from "@cdktf/provider-aws/lib/data-aws-kms-key";
import { DataAwsSsmParameter } from "@cdktf/provider-aws/lib/data-aws-ssm-parameter";
import { DataAwsSubnet } from "@cdktf/provider-aws/lib/data-aws-subnet";
import { EKS_ROOT_DEVICE } from "../aws/eks";
import { type ImageReference, parseImage } from "../aws/image";
import { isSubnetId } from "../aws/subnets";
import { type Declarer, shortHash } from "./declarer";
import { isToken, literal } from "./tokens";

export interface Image {
  /** Absent where EKS chooses the image. */
  readonly id?: string;
  readonly rootDevice: string;
}

/** Only the image knows its root's name, and a mapping with another name would silently add a second volume. */
export function lookUpImage(declarer: Declarer, image: string | undefined): Image {
  if (image === undefined) return { rootDevice: EKS_ROOT_DEVICE };
  const reference: ImageReference =
    isToken(image) && /^(ami-)?\$\{[^/]*$/.test(image) ? { kind: "id", id: image } : parseImage(image);
  const argument = (name: string, value: string): string => declarer.within(`image_${name}`).indirect(literal(value));
  if (reference.kind === "name") {
    const found = declarer.declare(DataAwsAmi, {
      owners: [argument("owner", reference.owner)],
      filter: [{ name: "name", values: [argument("name", reference.name)] }],
      mostRecent: true,
      includeDeprecated: true,
    });
    return { id: found.id, rootDevice: found.rootDeviceName };
  }
  const id =
    reference.kind === "id"
      ? argument("id", reference.id)
      : declarer.declare(DataAwsSsmParameter, { name: argument("parameter", reference.parameter) }).insecureValue;
  const found = declarer.declare(DataAwsAmi, { filter: [{ name: "image-id", values: [id] }], includeDeprecated: true });
  return { id, rootDevice: found.rootDeviceName };
}

/** A subnet given by its id, by a token for its id, or by its Name tag. */
export function lookUpSubnet(declarer: Declarer, subnet: string): DataAwsSubnet {
  return declarer.declare(
    DataAwsSubnet,
    isId(subnet)
      ? { id: declarer.within("subnet_id").indirect(subnet) }
      : { tags: { Name: declarer.within("subnet_name").indirect(literal(subnet)) } },
  );
}

export function subnetId(declarer: Declarer, subnet: string): string {
  return isId(subnet) ? subnet : lookUpSubnet(declarer.within(`subnet_${shortHash(subnet)}`), subnet).id;
}

function isId(subnet: string): boolean {
  return isToken(subnet) ? /^(subnet-)?\$\{/.test(subnet) : isSubnetId(subnet);
}

export function isKeyAlias(key: string | undefined): boolean {
  return key !== undefined && /^(arn:[^/]*:)?alias\//.test(key);
}

/** The provider takes only a key's ARN, so an id or an alias is looked up. A bare token has to be an ARN. */
export function keyArn(declarer: Declarer, key: string | undefined): string | undefined {
  if (key === undefined || (!isKeyAlias(key) && (isToken(key) || key.startsWith("arn:")))) return literal(key);
  const own = declarer.within(`key_${shortHash(key)}`);
  return own.declare(DataAwsKmsKey, { keyId: own.indirect(literal(key)) }).arn;
}
