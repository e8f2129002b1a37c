import type { LaunchKind } from "../../spec/instances/launch-kinds";
import { declareNodeGroup } from "./eks-node-group";
import { declareConfigurationGroup } from "./launch-configuration";
import { declareTemplateGroup } from "./launch-template";
import type { DeclareLauncher } from "./launcher";

export const LAUNCHERS: Readonly<Record<LaunchKind, DeclareLauncher>> = {
  LaunchTemplate: declareTemplateGroup,
  LaunchConfiguration: declareConfigurationGroup,
  EksNodeGroup: declareNodeGroup,
};
