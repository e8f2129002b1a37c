import type { Product } from "../aws/price-list";
import { valueAt } from "../text/parsed";
import { attempt, type Clients } from "./clients";
import { required } from "./replies";

/** The API is in few regions, and each of them knows the prices of all. */
const API_REGION = "us-east-1";
const FAMILIES = ["Storage", "System Operation", "Provisioned Throughput", "Storage Snapshot"];

/** What the Price List sells in this region under EBS's product families. */
export async function productsOf(clients: Clients): Promise<Product[]> {
  const { paginateGetProducts, PricingClient } = await import("@aws-sdk/client-pricing");
  const client = new PricingClient({ ...clients.settings, region: API_REGION });
  return attempt(clients, "pricing:GetProducts", async () => {
    const products: Product[] = [];
    for (const productFamily of FAMILIES) {
      const Filters = Object.entries({ productFamily, regionCode: clients.region, locationType: "AWS Region" }).map(
        ([Field, Value]) => ({ Type: "TERM_MATCH" as const, Field, Value }),
      );
      for await (const page of paginateGetProducts({ client, pageSize: 100 }, { ServiceCode: "AmazonEC2", Filters })) {
        const offers = required(page, "PriceList") as readonly unknown[];
        products.push(...offers.map((text) => toProduct(JSON.parse(String(text)))));
      }
    }
    return products;
  }).finally(() => client.destroy());
}

function toProduct(offer: unknown): Product {
  const attribute = (name: string): string => textOf(valueAt(offer, "product", "attributes", name));
  const rates = valuesOf(valueAt(offer, "terms", "OnDemand")).flatMap((term) =>
    valuesOf(valueAt(term, "priceDimensions")).map((dimension) => ({
      unit: textOf(valueAt(dimension, "unit")),
      usd: parseFloat(textOf(valueAt(dimension, "pricePerUnit", "USD"))),
    })),
  );
  return { usageType: attribute("usagetype"), volumeType: attribute("volumeApiName"), rates };
}

const textOf = (value: unknown): string => (typeof value === "string" ? value : "");
const valuesOf = (value: unknown): unknown[] => Object.values(value ?? {});
