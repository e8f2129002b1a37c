/** An IAM policy that allows what these statements name. */
export function policyDocument(statements: readonly object[]): object {
  return { Version: "2012-10-17", Statement: statements.map((statement) => ({ Effect: "Allow", ...statement })) };
}
