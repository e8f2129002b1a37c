import { App } from "cdktf";
import { DatabaseStack } from "./database";
import { EksStack } from "./eks";
import { ManifestStack } from "./from-manifest";
import { LaunchConfigurationStack } from "./launch-configuration";
import { PersistentDatabaseStack } from "./persistent-database";

const app = new App();
new DatabaseStack(app, "database");
new LaunchConfigurationStack(app, "launch-configuration");
new ManifestStack(app, "from-manifest");
new PersistentDatabaseStack(app, "persistent-database");
new EksStack(app, "eks");
app.synth();
