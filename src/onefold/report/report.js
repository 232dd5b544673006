const FIRST_CASES = 5;
const cases = JSON.parse(document.getElementById("data").textContent);
const buttons = [...document.querySelectorAll("#kinds button")];
const search = document.getElementById("search");
const more = document.getElementById("more");
const kinds = buttons.map((button) => button.dataset.kind);
let kind = kinds.find((one) => cases.some((item) => item.kind === one)) ?? kinds[0];

const signed = (weight) => (weight < 0 ? "−" : "+") + Math.abs(weight).toFixed(2);

function rowsOf(item) {
  const usual = item.columns.map((_, i) => commonest(item.rows.map((row) => row.cells[i])));
  const head = element("tr", {}, ...["Row", ...item.columns].map((name) => element("th", {}, name)));
  const cell = (text, i) =>
    element("td", { className: text.length > 40 ? "long" : "short" }, ...differences(text, usual[i]));
  const rows = item.rows.map((row) =>
    element("tr", {}, element("th", { scope: "row", className: "short" }, row.name), ...row.cells.map(cell)),
  );
  return element("div", { className: "scroll", tabIndex: 0 }, element("table", { className: "rows" }, head, ...rows));
}

function waterfall(link) {
  let total = 0;
  const steps = link.steps.map(([name, seen, weight]) => ({ name, seen, weight, from: total, to: (total += weight) }));
  steps.push({ name: "Score", seen: `probability ${link.chance}`, weight: link.score, from: 0, to: link.score });
  const ends = steps.flatMap((step) => [step.from, step.to]);
  const low = Math.min(...ends);
  const share = (length) => `${(100 * length) / (Math.max(...ends) - low || 1)}%`;
  const rows = steps.map((step) => {
    const fill = element("span", { className: step.weight < 0 ? "fill striped" : "fill" });
    fill.style.left = share(Math.min(step.from, step.to) - low);
    fill.style.width = share(Math.abs(step.weight));
    const zero = element("span", { className: "zero" });
    zero.style.left = share(-low);
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, step.name),
      element("td", { className: "seen" }, step.seen),
      element("td", {}, element("span", { className: "track" }, fill, zero)),
      element("td", { className: "number" }, signed(step.weight)),
    );
  });
  return element("table", { className: "waterfall" }, ...rows);
}

function card(item, place) {
  const apart = item.kind === "apart";
  const size = `${item.size.toLocaleString("en")} rows${item.size > item.rows.length ? `, ${item.rows.length} shown` : ""}`;
  const facts = apart ? `kept apart at ${item.links[0].chance}` : `${size}; weakest link ${item.links[0].chance}`;
  const title = `${apart ? "Entities" : "Entity"} ${item.entities.join(" and ")}`;
  const links = item.links.map((link, i) => {
    const summary = element("summary", {}, `${item.rows[link.a].name} and ${item.rows[link.b].name}: ${link.chance}`);
    return element("details", { open: place + i === 0 }, summary, waterfall(link));
  });
  const heading = element("h3", {}, title, " ", element("span", { className: "aside" }, facts));
  return element("article", { className: "case" }, heading, rowsOf(item), ...links);
}

function found(words) {
  const text = (item) => plain([item.entities, ...item.rows.map((row) => [row.name, ...row.cells])].flat().join(" "));
  const matching = cases.filter((item) => words.every((word) => text(item).includes(word)));
  return [...new Map(matching.map((item) => [String(item.entities), item])).values()];
}

function show(limit = FIRST_CASES) {
  const words = plain(search.value).split(/\s+/).filter(Boolean);
  const items = words.length ? found(words) : cases.filter((item) => item.kind === kind);
  const shown = items.slice(0, limit);
  for (const button of buttons) button.ariaPressed = String(!words.length && button.dataset.kind === kind);
  document.getElementById("cases").replaceChildren(...shown.map(card));
  document.getElementById("shown").textContent = items.length
    ? `${shown.length} of ${items.length}. Underlined words differ from the other rows. Open a link to see its evidence: solid bars speak for a match, striped ones against.`
    : words.length
      ? "None of the entities in this report has these words. The output file has them all."
      : "There are none.";
  more.hidden = shown.length === items.length;
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    kind = button.dataset.kind;
    search.value = "";
    show();
  });
}
search.addEventListener("input", () => show());
more.addEventListener("click", () => show(Infinity));
show();
