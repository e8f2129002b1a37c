import { TerraformElement, TerraformLocal, type TerraformProvider, Token } from "cdktf";
import type { Construct } from "constructs";
import { createHash } from "node:crypto";
import { isToken } from "./tokens";

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}

/** cdktf's own `moveFromId` allows one move for each resource, which is left to the user. */
class MovedBlocks extends TerraformElement {
  constructor(
    scope: Construct,
    id: string,
    private readonly blocks: readonly object[],
  ) {
    super(scope, id);
  }

  override toTerraform(): object {
    return { moved: this.blocks };
  }
}

/**
 * Declares Terraform elements under addresses that depend on names alone: not on a position in a list, nor on where
 * the construct sits in the tree. Addresses are stored in users' state, and a changed one destroys its resource.
 */
export class Declarer {
  /** `ivol_db`. A name with more than letters, digits and dashes also gets a hash, so that `a.b` and `a_b` differ. */
  static forGroup(scope: Construct, name: string, provider?: TerraformProvider): Declarer {
    const slug = name.replace(/[^A-Za-z0-9-]/g, "-");
    return new Declarer(scope, slug === name ? `ivol_${name}` : `ivol_${slug}_${shortHash(name)}`, provider);
  }

  private constructor(
    readonly scope: Construct,
    readonly address: string,
    private readonly provider?: TerraformProvider,
  ) {}

  /** `ivol_db__a`. */
  within(part: string): Declarer {
    return new Declarer(this.scope, `${this.address}__${part}`, this.provider);
  }

  /** A resource or data source. Asking again for the same kind at the same address gives the first one. */
  declare<Config, Element extends TerraformElement>(
    kind: new (scope: Construct, id: string, config: Config) => Element,
    config: NoInfer<Config>,
  ): Element {
    const id = `${kind.name}-${this.address}`;
    const earlier = this.scope.node.tryFindChild(id);
    if (earlier !== undefined) return earlier as Element;
    const element = new kind(this.scope, id, { ...config, provider: this.provider });
    element.overrideLogicalId(this.address);
    return element;
  }

  /** Asking again at the same address changes the first one's value. */
  local(value: unknown): TerraformLocal {
    const id = `Local-${this.address}`;
    const earlier = this.scope.node.tryFindChild(id);
    if (earlier instanceof TerraformLocal) {
      earlier.expression = value;
      return earlier;
    }
    const local = new TerraformLocal(this.scope, id, value);
    local.overrideLogicalId(this.address);
    return local;
  }

  /** `moved` blocks that take the resources of these types from this address to another. */
  moveTo({ address }: Declarer, types: readonly string[]): void {
    const blocks = types.map((type) => ({ from: `${type}.${this.address}`, to: `${type}.${address}` }));
    new MovedBlocks(this.scope, `Moved-${this.address}`, blocks);
  }

  /**
   * An argument for a data source. Terraform puts off a data source that refers to a resource with any pending change,
   * and what it returns is then unknown: a new tag on a subnet would replace the volumes in its zone. Through a local,
   * it is read as soon as the value itself is known.
   */
  indirect(value: string): string {
    return isToken(value) ? Token.asString(this.local(value).expression) : value;
  }
}
