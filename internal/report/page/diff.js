// Draws the hunks of a unified diff.

function parseDiff(text) {
  const lines = [];
  let a = 0, b = 0;
  for (const line of text.split("\n").slice(0, -1)) {
    const sign = line[0], rest = line.slice(1);
    if (sign === "@") {
      const next = a;
      [a, b] = /-(\d+),\d+ \+(\d+)/.exec(line).slice(1).map(Number);
      if (lines.length > 0 && a > next) lines.push({ gap: "⋯" });
    } else if (sign === "\\") {
      const [, n = 0, kind] = /^ (\d+) (removed|added|equal) /.exec(rest) ?? [];
      if (kind !== "added") a += Number(n);
      if (kind !== "removed") b += Number(n);
      lines.push({ gap: rest.trim() });
    } else {
      lines.push({ sign, text: rest, a: sign !== "+" && a++, b: sign !== "-" && b++ });
    }
  }
  return lines;
}

// pairUp marks the words that differ, where some lines were replaced by as many others.
function pairUp(lines) {
  const signs = lines.map((line) => line.sign ?? " ").join("");
  for (const { 1: removed, 2: added = "", index } of signs.matchAll(/(-+)(\++)?/g)) {
    for (let i = 0; removed.length === added.length && i < added.length; i++) {
      const pair = [lines[index + i], lines[index + added.length + i]];
      const [x, y] = pair.map((line) => line.text.match(/\w+|\W/gu) ?? []);
      const most = Math.min(x.length, y.length);
      let start = 0, end = 0;
      while (start < most && x[start] === y[start]) start++;
      while (start + end < most && x.at(-1 - end) === y.at(-1 - end)) end++;
      if (start + end === 0) continue;
      [x, y].forEach((words, side) => {
        const stop = words.length - end;
        pair[side].text = [words.slice(0, start).join(""), el("mark", words.slice(start, stop).join("")), words.slice(stop).join("")];
      });
    }
  }
}

function drawDiff(title, text) {
  const lines = parseDiff(text);
  pairUp(lines);
  const body = lines.map(({ gap, sign, a, b, text }) => gap
    ? el("tr.gap", set(el("td", gap), { colspan: 4 }))
    : el({ "-": "tr.removed", "+": "tr.added" }[sign] ?? "tr", el("td", a), el("td", b), el("td", sign === "-" ? "−" : sign), el("td", text)));
  const head = el("tr", ["A", "B", "±", "− only in A, + only in B"].map((label) => el("th", label)));
  const box = el("div.diff", el("table", el("thead", head), el("tbody", body)));
  box.style.setProperty("--digits", String(lines.reduce((most, { a, b }) => Math.max(most, a || 0, b || 0), 0)).length);
  return set(box, { tabindex: 0, role: "group", "aria-label": title });
}

