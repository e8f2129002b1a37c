import { App } from "cdktf";
import { join } from "node:path";
import { DatabaseStack } from "./database";
import { EksStack } from "./eks";
import { ManifestStack } from "./from-manifest";
import { LaunchConfigurationStack } from "./launch-configuration";
import { PersistentDatabaseStack } from "./persistent-database";
import { NetworkStack, PostgresStack } from "./postgres/stacks";

const app = new App();
new DatabaseStack(app, "database");
new LaunchConfigurationStack(app, "launch-configuration");
new ManifestStack(app, "from-manifest");
new PersistentDatabaseStack(app, "persistent-database");
new EksStack(app, "eks");
new NetworkStack(app, "network");
new PostgresStack(app, "postgres", join(__dirname, "postgres/db.yaml"));
app.synth();
