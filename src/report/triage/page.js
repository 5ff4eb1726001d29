"use strict";
// Filters the groups, and the logs within them, by words, by cause and by being new.
const [filter, causeChip, newOnly, shown] = ["filter", "cause", "new", "shown"].map((id) => document.getElementById(id));
const bars = [...document.querySelectorAll(".bar")];
const lower = (node) => node.textContent.toLowerCase();
const count = (value, noun) => `${value.toLocaleString("en")} ${noun}${value === 1 ? "" : "s"}`;
const hide = (node, hidden) => {
  if (node.hidden !== hidden) node.hidden = hidden;
};
let groups;
let cause = "";

function index() {
  return [...document.querySelectorAll("#groups .group")].map((node) => ({
    node,
    size: node.querySelector(".size"),
    text: [...node.querySelectorAll(".title, .cause")].map(lower).join(" "),
    logs: [...node.querySelector(".logs").children].map((row) => ({ row, text: lower(row) })),
  }));
}

function update() {
  groups ??= index();
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  let [groupsShown, buildsShown] = [0, 0];
  for (const { node, size, text, logs } of groups) {
    const suits = (!cause || node.dataset.cause === cause) && (!newOnly?.checked || node.classList.contains("new"));
    const left = words.filter((word) => !text.includes(word));
    let matches = 0;
    for (const log of suits ? logs : []) {
      const isMatch = left.every((word) => log.text.includes(word));
      hide(log.row, !isMatch);
      matches += isMatch;
    }
    hide(node, matches === 0);
    if (matches > 0 && matches < logs.length) size.dataset.matches = matches.toLocaleString("en");
    else delete size.dataset.matches;
    groupsShown += matches > 0;
    buildsShown += matches;
  }
  const isFiltered = words.length > 0 || cause || newOnly?.checked;
  const tally = groupsShown ? `${count(buildsShown, "build")} in ${count(groupsShown, "group")}` : "Nothing matches";
  shown.textContent = isFiltered ? tally : "";
  causeChip.textContent = `${cause} ×`;
  causeChip.hidden = !cause;
  for (const bar of bars) bar.setAttribute("aria-pressed", bar.dataset.cause === cause);
}

function choose(name) {
  cause = name === cause ? "" : name;
  update();
}

// An address that ends in a group's signature opens that group.
function openLinked() {
  const group = document.getElementById(location.hash.slice(1));
  if (group) group.open = true;
}

if (filter) {
  filter.hidden = false;
  filter.addEventListener("input", update);
  causeChip.addEventListener("click", () => choose(""));
  for (const bar of bars) bar.addEventListener("click", () => choose(bar.dataset.cause));
  if (newOnly) {
    newOnly.parentElement.hidden = false;
    newOnly.addEventListener("change", update);
  }
}
addEventListener("hashchange", openLinked);
openLinked();
