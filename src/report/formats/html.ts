/** One file that fetches nothing. All of its content is in the markup; the script only sorts, filters and pages. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Cell, Page, PageColumn } from "../page";
import { printable } from "../terminal";

/** Text that is already HTML. */
class Markup {
  constructor(readonly source: string) {}
}

type Content = string | number | Markup | false | readonly Content[];

/** A template in which everything but other such templates is escaped, so that no user's text can be forgotten. */
function markup(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(String.raw({ raw: parts }, ...contents.map(sourceOf)));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === "object") return content.map(sourceOf).join("");
  return content === false ? "" : printable(String(content)).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

function asset(name: string): Markup {
  return new Markup(readFileSync(join(__dirname, "../../../templates/report", name), "utf8"));
}

export function htmlPage(page: Page): string {
  const { title, total, caption, scope, warnings, figures, charts, notes } = page;
  const nonce = crypto.randomUUID();
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'nonce-${nonce}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${asset("page.css")}</style>
<script nonce="${nonce}">${asset("page.js")}</script>
</head>
<body>
<header>
<h1><span id="total">${total}</span> <span class="caption">${caption}</span></h1>
<p class="quiet">${title} · ${scope}${page.commands.groups.length > 0 && markup` <a href="#commands">${page.commands.title}</a>`}</p>
</header>
<main>
${warnings.length > 0 && markup`<div class="warning" role="alert">${warnings.map(paragraph)}</div>`}
<dl class="figures">${figures.map(figure)}</dl>
<div class="quiet notes">${notes.map(paragraph)}</div>
<div class="charts">${charts.map(chart)}</div>
${page.table.rows.length > 0 && table(page.table)}
${page.commands.groups.length > 0 && commands(page.commands)}
</main>
</body>
</html>`.source;
}

/** What stands in `backticks` is code. */
function paragraph(text: string): Markup {
  return markup`<p>${text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? markup`<code>${part}</code>` : part))}</p>\n`;
}

function figure({ label, value, detail }: Page["figures"][number]): Markup {
  return markup`<div><dt>${label}</dt><dd>${value}</dd><dd class="quiet">${detail}</dd></div>\n`;
}

function chart({ title, bars }: Page["charts"][number]): Markup {
  const most = Math.max(...bars.map(({ amount }) => amount)) || 1;
  const items = bars.map(({ label, amount, text }) => {
    const drawn = markup`<span class="bar" style="width:${((100 * amount) / most).toFixed(1)}%"></span>`;
    return markup`<li><span class="label">${label}</span><span>${drawn}</span><span class="number">${text}</span></li>\n`;
  });
  return markup`<section class="chart"><h2>${title}</h2><ul>${items}</ul></section>\n`;
}

function table({ columns, rows }: Page["table"]): Markup {
  const heading = ({ title, numeric = false, summed = false }: PageColumn): Markup =>
    markup`<th scope="col"${numeric && markup` class="number"`}${summed && markup` data-summed aria-sort="descending"`}>${title}</th>`;
  const cell = ({ text, value }: Cell): Markup =>
    value === undefined ? markup`<td>${text}</td>` : markup`<td data-value="${value ?? ""}">${text}</td>`;
  return markup`<section id="rows">
<h2>Every item</h2>
<p class="controls scripted-only"><input type="search" aria-label="Filter" placeholder="Filter by owner, tag, account, id…"> <output></output></p>
<div class="scrolls" tabindex="0"><table>
<thead><tr>${columns.map(heading)}</tr></thead>
<tbody>
${rows.map((row) => markup`<tr>${row.map(cell)}</tr>\n`)}</tbody>
</table></div>
<p class="scripted-only"><button type="button" id="more">Show more</button></p>
</section>`;
}

function commands({ title, advice, groups }: Page["commands"]): Markup {
  const blocks = groups.map(
    ({ label, lines }) => markup`<h3>${label}</h3>${lines.map((line) => markup`<pre><code>${line}</code></pre>`)}\n`,
  );
  return markup`<section id="commands"><h2>${title}</h2>${paragraph(advice)}${blocks}</section>`;
}
