/** The audit's page in a real browser. With IVOL_SCREENSHOTS=FOLDER, it also leaves pictures there. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { EXAMPLE_AUDIT, fillOrganization } from "../account/audit/example";
import { world } from "../account/slots/world";
import { launchBrowser } from "../testbed/browser";
import { ivol } from "../testbed/cli";
import { scratchFile } from "../testbed/files";
import { type StoredRegion, usePagingServer } from "../testbed/paging";

const aws = usePagingServer();
const PHONE = { viewport: { width: 375, height: 800 }, isMobile: true };
let browser: Browser;
let region: StoredRegion;
let troubles: string[];

beforeAll(async () => void (browser = await launchBrowser()));
afterAll(() => browser?.close());
beforeEach(() => void ([region, troubles] = [fillOrganization(aws), []]));
afterEach(async () => {
  for (const context of browser.contexts()) await context.close();
  expect(troubles).toEqual([]);
});

/** Anything that the page fetches, or is refused, or opens, fails the test. */
async function open(options: BrowserContextOptions = {}) {
  const { stdout } = await ivol([...EXAMPLE_AUDIT, "--format", "html"]);
  const url = pathToFileURL(scratchFile("audit.html", stdout)).href;
  const page = await (await browser.newContext({ viewport: { width: 1200, height: 900 }, ...options })).newPage();
  page.on("request", (request) => request.url() !== url && troubles.push(request.url()));
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("dialog", (dialog) => (troubles.push(dialog.message()), dialog.dismiss()));
  await page.goto(url);
  return page;
}

async function picture(page: Page, name: string, fullPage = true) {
  const folder = process.env.IVOL_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage });
}

const json = async () => (await ivol([...EXAMPLE_AUDIT, "--format", "json"])).json;
const amount = (text: string | null) => Number(text!.replace(/[^\d.]/g, ""));
const texts = (page: Page, selector: string) => page.locator(selector).allTextContents();
const amounts = async (page: Page, selector: string) => (await texts(page, selector)).map(amount);
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const column = (number: number) => `tbody td:nth-child(${number})`;
const sortBy = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();
const overflows = (page: Page, width: number) => page.evaluate(`document.documentElement.scrollWidth > ${width}`);

test("the total comes first, and it, the figures, each chart and the rows add up to the JSON's", async () => {
  const [page, { totals, byTag }] = [await open(), await json()];
  expect(amount((await page.locator("body").innerText()).split(/\s/)[0]!)).toBe(totals.minListedMonthlyUsd);
  const figure = (label: string) => amounts(page, `dt:text-is("${label}") + dd`);
  expect(await figure("Retained volumes")).toEqual([totals.monthlyUsd]);
  expect(await figure("Volumes of stopped instances")).toEqual([totals.stoppedMonthlyUsd]);
  expect(await figure("To save with gp3")).toEqual([totals.gp2SavingMonthlyUsd]);
  const chart = (title: string) => amounts(page, `.chart:has(h2:text-is("By ${title}")) .number`);
  for (const values of [
    ...(await Promise.all(["owner", "age", "account"].map(chart))),
    await amounts(page, column(2)),
  ]) {
    expect(sum(values)).toBeCloseTo(totals.minListedMonthlyUsd, 2);
  }
  expect(await chart("team")).toEqual(byTag.map(({ minMonthlyUsd }) => minMonthlyUsd));
  await picture(page, "desktop");
  await picture(page, "audit-report", false);
});

test("a heading sorts, by number or by text, and again the other way", async () => {
  const page = await open();
  const sizes = (await amounts(page, column(6))).sort((a, b) => b - a);
  await sortBy(page, "Size");
  expect(await amounts(page, column(6))).toEqual(sizes);
  await page.locator("th[aria-sort] button").press("Enter");
  expect(await amounts(page, column(6))).toEqual(sizes.toReversed());
  await sortBy(page, "Owner");
  expect([...new Set(await texts(page, column(3)))]).toEqual(["ceph-old", "ci", "kafka", "ledger", "no owner"]);
});

test("the filter keeps the rows that have every word, and adds them up", async () => {
  const page = await open();
  await page.getByRole("searchbox").fill("KAFKA retained");
  expect([await amounts(page, column(2)), await texts(page, "output")]).toEqual([
    [80, 80],
    ["2 of 19: $160.00 a month"],
  ]);
});

test("a tag that holds a script shows as text", async () => {
  const tag = `</td></script><script>alert(1)</script><img src=x onerror="alert(2)">'&amp;`;
  region.volume({ "ivol:cluster": tag, "ivol:group": tag, team: tag });
  const page = await open({ ...PHONE, bypassCSP: true });
  expect(await page.getByText(tag, { exact: true }).count()).toBe(5);
  expect([await page.locator("img, body script").count(), await overflows(page, 375)]).toEqual([0, false]);
});

test("each owner's commands, run with --yes in their account, leave only the stopped instance's volume and the slots' last backups", async () => {
  const commands = await texts(await open(), "#commands pre");
  const own = process.env.AWS_ACCESS_KEY_ID;
  for (const command of commands) {
    const args = [...command.split(" ").slice(1), "--no-snapshot", "--yes"];
    process.env.AWS_ACCESS_KEY_ID = own;
    expect((await ivol(args)).stderr).toContain("The credentials are for the account");
    process.env.AWS_ACCESS_KEY_ID = /--account (\d+)/.exec(command)![1];
    expect(await ivol(args)).toMatchObject({ code: 0 });
  }
  const snapshots = Array(4).fill({ idle: "final", backup: { newest: true } });
  expect(await json()).toMatchObject({ volumes: [{ idle: "stopped" }], snapshots });
});

test.each([
  ["desktop", {}, 1200],
  ["phone", PHONE, 375],
])(
  "on a %s it shows a slot's backups as one row, previous volumes and the Recycle Bin",
  async (name, options, width) => {
    const group = world(region);
    group.apply();
    for (let at = 0; at < 168; at++) group.backUp(at, "a", { written: 40 });
    const previous = region.volume({ ...group.volumesOf("b")[0].tags, "ivol:generation": "2" });
    group.groupOf("b").tags["ivol:previous"] = "2";
    const binned = region.volume({}, { size: 300 });
    region.remove(binned);
    region.recycleBin.push(binned);

    const page = await open(options);
    const row = (text: string) => page.locator("tbody tr", { hasText: text });
    expect(await row("168 backups of slot a").innerText()).toMatch(/\$4\.00[^]*2026-03-01 to 2026-03-07/);
    expect(await row(previous.id).innerText()).toMatch(/\$8\.00[^]*remove generation 2 under previous, in slot b/);
    expect(await row(binned.id).innerText()).toMatch(/\$24\.00[^]*in the Recycle Bin until \d{4}-/);
    expect(await amounts(page, `dt:text-is("In the Recycle Bin") + dd`)).toEqual([24]);
    const total = amount((await page.locator("body").innerText()).split(/\s/)[0]!);
    expect((await texts(page, "output"))[0]).toContain(
      `22 of 22: $${total.toLocaleString("en-US", { minimumFractionDigits: 2 })}`,
    );
    expect(await overflows(page, width)).toBe(false);
    await picture(page, `backups-${name}`);
  },
);

test("a partial audit says so under its total, and names the account", async () => {
  aws.refuse("AssumeRole", "AccessDenied", ({ params }) => params.get("RoleArn")!.includes("777788889999"));
  const page = await open({ colorScheme: "dark" });
  expect(await page.getByRole("alert").innerText()).toMatch(/^This audit is partial.*777788889999 \(analytics\)/);
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(17, 22, 29)");
  await picture(page, "dark");
});

test("it fits a phone and a sheet of paper, and with scripts off it has every row and no dead control", async () => {
  const phone = await open(PHONE);
  expect(await overflows(phone, 375)).toBe(false);
  await picture(phone, "phone");

  const paper = await open({ viewport: { width: 700, height: 1000 }, colorScheme: "dark" });
  await paper.emulateMedia({ media: "print" });
  expect(await overflows(paper, 700)).toBe(false);
  expect(await paper.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(255, 255, 255)");
  await picture(paper, "print");

  for (let count = 0; count < 100; count++) region.volume({}, { size: 1 });
  const plain = await open({ javaScriptEnabled: false });
  expect(await plain.locator("tbody tr:visible").count()).toBe(119);
  expect(await plain.locator("input:visible, button:visible").count()).toBe(0);
  await picture(plain, "no-scripts");
});

test("of 10,000 rows it lays out a page, and sorts, filters and prints them all", async () => {
  const { id } = region.volume({}, { size: 1 });
  for (let count = 20; count < 10_000; count++) region.volume({ team: `team-${count % 50}` }, { size: 2 + count });
  const page = await open();
  const shown = () => page.evaluate("document.querySelectorAll('tbody tr').length");
  expect([await shown(), await texts(page, "output")]).toEqual([100, [expect.stringContaining("10,000 of 10,000")]]);
  await page.getByRole("button", { name: "Show more" }).click();
  expect(await shown()).toBe(200);
  await page.locator("th[aria-sort] button").click();
  expect((await texts(page, column(1)))[0]).toBe(id);
  await page.getByRole("searchbox").fill("team-49");
  expect([await shown(), await texts(page, "output")]).toEqual([100, [expect.stringContaining("200 of 10,000")]]);
  await page.evaluate("window.dispatchEvent(new Event('beforeprint'))");
  expect(await shown()).toBe(200);
});
