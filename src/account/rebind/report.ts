import { type Section, tableSection } from "../../report/document";
import type { Views } from "../../report/formats";
import { counted } from "../../text/wording";
import type { Coverage } from "../inventory/coverage";
import { column, DEVICE, reportAsJson, VOLUME_ID } from "../report-parts";

export interface ReboundClaim {
  /** `NAMESPACE/NAME`. */
  readonly claim: string;
  readonly device: string;
  readonly volumeId: string;
  /** `null` until the slot's node has registered it. */
  readonly persistentVolume: string | null;
  readonly outcome: "planned" | "bound" | "unfinished";
}

export interface Rebinding extends Coverage {
  readonly applied: boolean;
  readonly context: string;
  readonly claims: readonly ReboundClaim[];
}

const COLUMNS = [column("claim"), DEVICE, VOLUME_ID, column("outcome")];

export const REBINDING_VIEWS: Views<Rebinding> = {
  document: (rebinding) => ({ sections: [verdict(rebinding), ...tableSection(undefined, rebinding.claims, COLUMNS)] }),
  json: reportAsJson,
};

function verdict({ applied, partial, claims }: Rebinding): Section {
  const open = claims.filter(({ outcome }) => outcome !== "bound");
  if (claims.length === 0)
    return { text: "No claim is bound to a volume of this slot, or to one that it had before.", tone: "alarming" };
  if (open.length === 0 && !partial)
    return { text: `Bound to the slot's current volumes: ${counted(claims.length, "claim")}.` };
  if (applied) return { text: "Not every claim has its new volume yet." };
  return {
    text: `This would delete ${counted(open.length, "claim")}, and create each again on its device's new volume. Add --yes to do it.`,
  };
}
