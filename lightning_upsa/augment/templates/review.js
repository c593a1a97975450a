const byId = id => document.getElementById(id);
const saved = JSON.parse(byId("saved").textContent), checks = JSON.parse(byId("checks").textContent);
const rows = [...document.querySelectorAll(".row")], undoable = [];
const own = row => saved.rows[row.dataset.at];
const stateOf = row => { const {decision, edited, draft} = own(row); return {decision, edited, draft}; };
const keyOf = row => `upsa-review-${checks[row.dataset.at].id}`;
let current = rows[0], editing = null, unstored = false;

// Why a text cannot stand for a row. These are the rules by which --decisions applies an edit.
function problemOf(row, text) {
  const {text: drafted, original} = own(row), letter = "[\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}]";
  if (!text) return "Write a text, or reject the row.";
  for (const [value, left, right] of checks[row.dataset.at].spans) {
    const edge = `(?!(?<=${letter})${letter})`, escaped = value.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    const pattern = new RegExp(`(?=${left ? edge : ""}${escaped}${right ? edge : ""})`, "gu");
    const [wanted, found] = [drafted, text].map(one => [...one.matchAll(pattern)].length);
    if (found < wanted) return `Keep "${value}" as it is, since it is annotated.`;
    if (found > wanted) return `Do not repeat "${value}", since it is annotated.`;
  }
  if (text.match(/[[\]{}\t\r\n]/g)?.some(mark => !drafted.includes(mark))) return "Add no bracket, tab or line break.";
  const [first, before] = [text, original.trim()].map(one => one.split(/\s/)[0]);
  if (/^[=+\-@]/.test(first) && first !== before) return `A spreadsheet would run a text that begins with ${first[0]}.`;
  const [words, known] = [text, original].map(one => one.toLowerCase().match(new RegExp(letter, "gu"))?.join("") ?? one);
  return words === known ? "This is the original. Change a word, or reject the row." : "";
}

function show(row) {
  const {decision, edited, draft} = own(row), text = draft ?? edited, open = editing?.row === row;
  const [drafted, changed] = row.querySelectorAll(".new"), input = row.querySelector("textarea");
  const problem = text === null || decision === "reject" ? "" : problemOf(row, text);
  row.dataset.decision = decision;
  row.querySelector(".state").textContent = {open: "", accept: "accepted", reject: "rejected"}[decision];
  row.querySelector(".problem").textContent = problem;
  input.setCustomValidity(problem);
  changed.textContent = text;
  [drafted.hidden, changed.hidden, input.hidden] = [open || text !== null, open || text === null, !open];
}

function tally() {
  const count = decision => saved.rows.filter(one => one.decision === decision).length;
  const unfinished = saved.rows.filter(one => one.draft !== null && one.decision !== "reject").length;
  byId("count").textContent = `${count("accept")} accepted, ${count("reject")} rejected, ${count("open")} open.`;
  byId("notice").textContent = unstored ? "This browser cannot remember decisions: save before you leave."
    : unfinished ? `${unfinished} left out until mended.` : "";
  byId("undo").disabled = !undoable.length;
}

// Each row is stored apart, so that two tabs lose nothing to each other.
function change(row, state) {
  Object.assign(own(row), state, {time: Math.max(Date.now(), own(row).time + 1)});
  try {
    localStorage.setItem(keyOf(row), JSON.stringify({...stateOf(row), time: own(row).time}));
  } catch {
    unstored = true;
  }
  show(row);
  tally();
}

function restore(row) {
  try {
    const stored = JSON.parse(localStorage.getItem(keyOf(row)));
    if (stored?.time > own(row).time) Object.assign(own(row), stored);
  } catch {
    // The first change says that nothing can be stored.
  }
  show(row);
}

function remember(row) {
  if (editing?.row !== row || !editing.remembered) undoable.push([row, stateOf(row)]);
  if (editing?.row === row) editing.remembered = true;  // an edit and its acceptance are one step
}

function decide(decision, step) {
  const row = current, text = own(row).draft ?? own(row).edited;
  if (decision === "accept" && text !== null && problemOf(row, text)) return edit();
  remember(row);
  change(row, {decision});
  stopEditing();
  move(step);
}

function undo() {
  if (!undoable.length) return;
  stopEditing();
  const [row, state] = undoable.pop();
  change(row, state);
  row.focus();
}

function move(step) {
  (rows[rows.indexOf(current) + step] || current).focus();
}

function edit() {
  const row = current, input = row.querySelector("textarea"), {text, edited, draft} = own(row);
  if (editing?.row !== row) {
    stopEditing();
    editing = {row, before: stateOf(row), remembered: false};
    input.value = draft ?? edited ?? text;
    show(row);
  }
  input.focus();
}

function stopEditing() {
  const row = editing?.row;
  editing = null;
  if (row) show(row);
}

// An edit counts as it is typed, so no way of leaving it can lose it.
function typed(input) {
  const {row, before} = editing, text = input.value.trim(), same = text === own(row).text.trim();
  remember(row);
  if (!same && problemOf(row, text)) change(row, {decision: "open", edited: before.edited, draft: text});
  else change(row, {decision: before.decision === "accept" ? "accept" : "open", edited: same ? null : text, draft: null});
}

function cancel() {
  const {row, remembered} = editing;
  if (remembered) return undo();
  stopEditing();
  row.focus();
}

function save() {
  const file = new Blob([JSON.stringify(saved, null, 1)], {type: "application/json"});
  Object.assign(document.createElement("a"), {href: URL.createObjectURL(file), download: "decisions.json"}).click();
  unstored = false;
  tally();
}

const keys = {
  j: () => move(1), ArrowDown: () => move(1), k: () => move(-1), ArrowUp: () => move(-1),
  a: () => decide("accept", 1), r: () => decide("reject", 1), e: edit, u: undo, s: save,
};
const editingKeys = {Enter: () => decide("accept", 0), Escape: cancel};
addEventListener("keydown", event => {
  const action = (event.target.tagName === "TEXTAREA" ? editingKeys : keys)[event.key];
  if (!current || !action || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  event.preventDefault();
  action();
});
addEventListener("input", event => typed(event.target));
for (const row of rows) {
  row.addEventListener("focusin", () => current = row);
  row.addEventListener("click", event => { current = row; keys[event.target.dataset.key]?.(); });
  restore(row);
}
addEventListener("storage", event => { rows.filter(row => keyOf(row) === event.key).forEach(restore); tally(); });
addEventListener("beforeunload", event => unstored && event.preventDefault());
byId("save").onclick = save;
byId("undo").onclick = undo;
tally();
(rows.find(row => own(row).decision === "open") ?? current)?.focus();
