"use strict";
const PAGE = 100;
const ORDER = ["crashed", "timeout", "failed", "known", "weak", "unsupported", "passed"];
const byId = (id) => document.getElementById(id);
// Each row is [status, id, target, seed, tolerance used, note?, rerun command?].
const rows = JSON.parse(byId("data").textContent);
rows.sort((a, b) => ORDER.indexOf(a[0]) - ORDER.indexOf(b[0]));
const texts = rows.map((row) => row.slice(0, 6).join(" ").toLowerCase());
let chosen = rows;
let start = 0;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function tableRow([status, id, target, seed, used, note = "", command]) {
  const line = element("tr", "");
  line.append(element("th", status, status));
  line.append(...[id, target, seed, used, note].map((text) => element("td", text)));
  if (command) {
    const rerun = element("details", "");
    rerun.append(element("summary", "Rerun", "faint"), element("pre", command, "command"));
    line.lastChild.append(rerun);
  }
  return line;
}

function show(first) {
  start = first;
  const end = Math.min(start + PAGE, chosen.length);
  byId("rows").replaceChildren(...chosen.slice(start, end).map(tableRow));
  const [from, to, all] = [start + 1, end, chosen.length].map((n) => n.toLocaleString("en"));
  byId("count").textContent = end ? `${from} to ${to} of ${all}` : "no case matches";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === chosen.length;
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const status = byId("status").value;
  chosen = rows.filter(
    (row, index) => (!status || row[0] === status) && words.every((w) => texts[index].includes(w)),
  );
  show(0);
}

byId("filter").oninput = byId("status").onchange = filter;
byId("previous").onclick = () => show(start - PAGE);
byId("next").onclick = () => show(start + PAGE);
filter();
