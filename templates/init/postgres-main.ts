import { App } from "cdktf";
import { NetworkStack, PostgresStack } from "./stacks.js";

const app = new App();
new NetworkStack(app, "network");

try {
  new PostgresStack(app, "postgres", "manifests/db.yaml");
} catch (error) {
  // These say which line of the manifest to change, and a stack trace would only bury that.
  if (!(error instanceof Error && ["InvalidGroupError", "UserError"].includes(error.name))) throw error;
  console.error(error.message);
  process.exit(1);
}

app.synth();
