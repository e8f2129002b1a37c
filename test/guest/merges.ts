/** What EKS and Karpenter make of a template's or a class's user data on Amazon Linux 2023, after their documentation. */

const NODE_CONFIG = [
  "Content-Type: application/node.eks.aws",
  "",
  "apiVersion: node.eks.aws/v1alpha1",
  "kind: NodeConfig",
  "spec:",
  "  cluster:",
  "    name: prod",
  "    apiServerEndpoint: https://0123456789ABCDEF0123456789ABCDEF.gr7.us-east-1.eks.amazonaws.com",
  `    certificateAuthority: ${"A".repeat(1476)}`,
  "    cidr: 10.100.0.0/16",
].join("\n");

/** Both take only a document that starts with its MIME headers. */
function partsOf(document: string) {
  const boundary = /^MIME-Version: 1\.0\nContent-Type: multipart\/mixed; boundary="(.+)"\n/.exec(document)![1];
  const [whole] = document.split(`\n--${boundary}--`);
  return whole.split(`\n--${boundary}\n`).slice(1);
}

const archive = (parts: string[]) =>
  `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="//"\n\n${parts.map((part) => `--//\n${part}\n`).join("")}--//--\n`;

/** EKS keeps each part whole. */
export const mergedByEks = (userData: string) => archive([NODE_CONFIG, ...partsOf(userData)]);

/** Karpenter keeps only each part's type and text, puts its own last, and drops every carriage return. */
export function mergedByKarpenter(userData: string) {
  const bare = (part: string) => `${/^Content-Type:.*/im.exec(part)![0]}${part.slice(part.indexOf("\n\n"))}`;
  return archive([...partsOf(userData).map(bare), NODE_CONFIG]).replaceAll("\r", "");
}
