const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const percent = (share) => (share > 0.999 && share < 1 ? "99.9%" : `${+(100 * share).toFixed(1)}%`);
const TABS = all("#tabs button").map((button) => button.dataset.tab);
const POLL_MS = 400;

let state = { stage: "" };
let tab = TABS.includes(location.hash.slice(1)) ? location.hash.slice(1) : "pairs";
let near = [];
let busy = false;
let turn = 0;
let poll;

async function request(path, body) {
  const json = { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const options = body && { method: "POST", ...(body instanceof File ? { body } : json) };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("onefold is no longer running. Earlier answers are saved: start it again to go on.");
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).detail ?? "onefold failed; its terminal says where.");
}

const call = async (path, body) => (await request(`${path}?audit=${tab === "audit"}`, body)).json();

function complain(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

// One thing at a time, so that a key never answers a pair that has not been shown.
async function act(work) {
  if (busy) return;
  busy = true;
  turn += 1;
  document.body.classList.add("busy");
  try {
    complain("");
    await work();
  } catch (error) {
    complain(error.message);
  } finally {
    busy = false;
    document.body.classList.remove("busy");
    watch();
  }
}

function watch() {
  clearTimeout(poll);
  if (state.problem || !(state.stage === "running" || state.progress?.stale)) return;
  poll = setTimeout(async () => {
    const asked = turn;
    const fresh = await call("state").catch((error) => complain(error.message));
    if (!fresh || busy || asked !== turn) return;
    // A new fit never swaps the pair that someone is looking at.
    if (state.question && fresh.progress) showProgress((state.progress = fresh.progress));
    else show(fresh);
    if (fresh.problem) complain((state.problem = fresh.problem));
    watch();
  }, POLL_MS);
}

function show(fresh) {
  state = fresh;
  const view = state.stage === "reviewing" ? tab : state.stage;
  for (const part of all("[data-in]")) part.hidden = !part.dataset.in.split(" ").includes(view);
  for (const button of all("#tabs button")) button.ariaPressed = String(button.dataset.tab === tab);
  byId("title").textContent = state.inputs?.join(", ") ?? "Find the duplicates in a file";
  byId("step").textContent = `${state.step}…`;
  if (state.problem) complain(state.problem);
  if (state.stage === "checking") showColumns();
  if (state.stage === "reviewing") {
    showProgress(state.progress);
    showQuestion(state.question);
  }
}

function showColumns() {
  const line = (table, column) => {
    const options = Object.entries(state.concepts).map(([value, title]) =>
      element("option", { value, title, selected: value === column.concept }, value.replaceAll("_", " ")),
    );
    const choice = element("select", { ariaLabel: `${column.name} is` }, ...options);
    const concepts = () => ({ [table.name]: { [column.name]: choice.value } });
    choice.onchange = () => act(async () => show(await call("correct", { concepts: concepts() })));
    const examples = column.examples.map((text) => element("span", { className: "example" }, text));
    const cells = [[choice, " ", element("span", { className: "aside" }, column.note)], [column.filled], examples];
    return element("tr", {}, element("th", { scope: "row" }, column.name), ...cells.map((parts) => element("td", {}, ...parts)));
  };
  const parts = state.tables.flatMap((table) => [
    element("h2", {}, `${table.name}: ${count(table.rows, "row")}`),
    ...table.notes.map((note) => element("p", { className: "note" }, note)),
    scrolling("", heading(["Column", "Taken for", "Filled", "Examples"]), ...table.columns.map((one) => line(table, one))),
  ]);
  byId("columns").replaceChildren(...parts);
  byId("link-choice").hidden = state.tables.length < 2;
  byId("link").checked ||= state.link;
}

const heading = (names) => element("tr", {}, ...names.map((name) => element("th", {}, name)));
const scrolling = (className, ...rows) => element("div", { className: "scroll" }, element("table", { className }, ...rows));

function showProgress({ rows, entities, counts, audit, stale, ...progress }) {
  const accuracy = (name) => {
    const measured = audit?.[name];
    if (measured) return [percent(measured.value), `${name} by audit (${percent(measured.low)} to ${percent(measured.high)})`];
    return [progress[name] === null ? "–" : percent(progress[name]), `estimated ${name}`];
  };
  const figures = [
    [count(counts.same + counts.different + counts.unsure, "answer"), `${counts.same} same, ${counts.different} different, ${counts.unsure} unsure`],
    [count(entities, "entity", "entities"), `in ${count(rows, "row")}`],
    accuracy("precision"),
    accuracy("recall"),
  ];
  byId("figures").replaceChildren(
    ...figures.map(([value, name]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))),
  );
  byId("saved").textContent = `${stale ? "Learning from your answers…" : "Up to date."} Each answer is saved at once in ${state.labels}`;
  for (const button of all(".undo")) button.disabled = !progress.can_undo;
}

function showQuestion(question) {
  for (const button of all("[data-answer], #inspect")) button.disabled = !question;
  const place = byId("question");
  place.dataset.pair = question ? `${question.a} ${question.b}` : "";
  if (!question) {
    const text = state.progress.stale ? "Choosing the next pairs…" : "No doubtful pair is left. The result is under Download.";
    return place.replaceChildren(element("h2", {}, text));
  }
  const side = (text, other) => element("td", {}, ...(other ? differences(text, other) : [text]));
  const lines = question.lines.map(([name, a, b]) => element("tr", {}, element("th", { scope: "row" }, name), side(a, b), side(b, a)));
  const names = question.names.map((name, i) => `Row ${name}${question.sizes[i] > 1 ? `, for ${question.sizes[i]} rows like it` : ""}`);
  place.replaceChildren(element("h2", {}, "Are these two the same?"), scrolling("sides", heading(["", ...names]), ...lines));
  if (!question.reasons) return;
  const list = (title, reasons) => {
    const items = (reasons.length ? reasons : ["Nothing much"]).map((text) => element("li", {}, text));
    return element("div", {}, element("h3", {}, title), element("ul", {}, ...items));
  };
  const now = question.together ? "They are now in one entity" : "They are now in different entities";
  place.append(
    element("div", { className: "pair reasons" }, list("For the same", question.reasons.for), list("Against", question.reasons.against)),
    element("p", {}, `${now}. By these two rows alone, the chance that they are the same is ${question.chance}.`),
  );
}

const ticked = () => all("#entities input:checked").map((box) => Number(box.value));

async function showEntities() {
  const query = new URLSearchParams([["words", byId("words").value], ...near.map((row) => ["near", row])]);
  const { columns, entities } = await (await request(`entities?${query}`)).json();
  const card = (entity) => {
    const first = entity.rows[0].row;
    const usual = columns.map((_, i) => commonest(entity.rows.map((row) => row.cells[i])));
    const cell = (text, i) => element("td", { className: text.length > 40 ? "long" : "short" }, ...differences(text, usual[i]));
    const rows = entity.rows.map(({ row, name, cells }) => {
      const split = element("button", { hidden: entity.size < 2, onclick: () => change("split", { row }, [first, row]) }, "Split off");
      return element("tr", {}, element("td", {}, split), element("th", { scope: "row", className: "short" }, name), ...cells.map(cell));
    });
    const box = element("input", { type: "checkbox", value: first, onchange: () => (byId("join").disabled = ticked().length !== 2) });
    const size = count(entity.size, "row") + (entity.size > rows.length ? `, the ${rows.length} least certain shown` : "");
    const similar = element("button", { onclick: () => act(() => inspect([first])) }, "Show similar");
    const title = element("h3", {}, element("label", {}, box, ` Entity ${entity.id}`), element("span", { className: "aside" }, size), similar);
    return element("article", { className: "case" }, title, scrolling("rows", heading(["", "Row", ...columns]), ...rows));
  };
  byId("entities").replaceChildren(...(entities.length ? entities.map(card) : [element("p", {}, "No row has all these words.")]));
  byId("join").disabled = true;
}

async function open(name) {
  tab = name;
  history.replaceState(null, "", `#${tab}`);
  show(await call("state"));
  if (tab === "entities" && state.stage === "reviewing") await showEntities();
}

function inspect(rows) {
  near = rows;
  byId("words").value = "";
  return open("entities");
}

function change(path, body, rows = near) {
  return act(async () => {
    show(await call(path, body));
    near = rows;
    if (tab === "entities") await showEntities();
  });
}

function choose(files) {
  if (!files.length || state.stage !== "choosing") return;
  act(async () => {
    for (const [i, file] of files.entries()) {
      await request(`file?${new URLSearchParams({ name: file.name, first: !i, sheet: byId("sheet").value })}`, file);
    }
    [tab, near] = ["pairs", []];
    show(await call("columns", { chosen: true }));
  });
}

async function download(what) {
  const response = await request("download", { what, format: byId("format").value });
  const name = decodeURIComponent(response.headers.get("Content-Disposition").match(/([^'"]+)"?$/)[1]);
  const link = element("a", { href: URL.createObjectURL(await response.blob()), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const onClick = (selector, handle) => all(selector).forEach((button) => (button.onclick = () => handle(button.dataset)));
onClick("#tabs button", (data) => act(() => ((near = []), open(data.tab))));
onClick("[data-answer]", ({ answer }) => change("answer", { a: state.question.a, b: state.question.b, answer }));
onClick(".undo", () => change("undo", {}));
onClick("#inspect", () => act(() => inspect([state.question.a, state.question.b])));
onClick("#join", () => change("join", { a: ticked()[0], b: ticked()[1] }, ticked()));
onClick("#run", () => act(async () => show(await call("run", { link: byId("link").checked && state.tables.length > 1 }))));
onClick("#recheck", () => act(async () => ((tab = "pairs"), show(await call("columns", { chosen: false })))));
onClick(".choose", () => show({ stage: "choosing" }));
onClick("[data-what]", ({ what }) => act(() => download(what)));
byId("find").onsubmit = (event) => {
  event.preventDefault();
  // Ticked entities stay in view, so that they can be joined with what is found.
  near = ticked();
  act(async () => {
    const kept = near;
    await showEntities();
    all("#entities input").slice(0, kept.length).forEach((box) => box.click());
  });
};
byId("files").onchange = ({ target }) => {
  choose([...target.files]);
  target.value = "";
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  choose([...event.dataTransfer.files]);
};
document.onkeydown = (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  all("[data-key]").find((button) => button.dataset.key === event.key.toLowerCase() && button.offsetParent)?.click();
};
act(() => open(tab));
