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
  readonly claims: readonly ReboundClaim[];
}

const COLUMNS = [column("claim"), DEVICE, VOLUME_ID, column("outcome")];

export const REBINDING_VIEWS: Views<Rebinding> = {
  document: (rebinding) => ({ sections: [verdict(rebinding), ...tableSection(undefined, rebinding.claims, COLUMNS)] }),
  json: reportAsJson,
};

function verdict({ applied, partial, claims }: Rebinding): Section {
  const count = counted(claims.length, "claim");
  if (partial) return { text: "Not every claim has its new volume yet.", tone: "alarming" };
  if (claims.length === 0) {
    return {
      text: "No claim is bound to a former disk of this slot. If one should be, check the apply and --context.",
    };
  }
  if (applied) return { text: `Bound ${count} to the slot's new volumes.` };
  return { text: `This would delete ${count}, and make each again on its device's new volume. Add --yes to do it.` };
}
