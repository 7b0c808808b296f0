// The topic list, the search and the three views. The address holds the view: #topic-3, #groups, #model.

const report = JSON.parse(document.getElementById("data").textContent);
const { topics, groups } = report;
const [main, search, order] = ["main", "search", "order"].map((id) => document.getElementById(id));
const orderings = {
  prevalence: (a, b) => b.prevalence - a.prevalence,
  coherence: (a, b) => b.coherence - a.coherence,
  number: (a, b) => a.number - b.number,
};
const byPrevalence = topics.toSorted(orderings.prevalence);
const byCoherence = topics.toSorted(orderings.coherence);
const fold = (text) => text.normalize("NFC").toLowerCase().replaceAll("_", " ");
const state = { topic: byPrevalence[0], ranking: "frequent", shown: byPrevalence };

// Hues a golden angle apart, so that topics near each other in the list look most unlike.
byPrevalence.forEach((topic, rank) => (topic.colour = `--hue:${(255 + 137.508 * rank) % 360}`));
for (const topic of topics) {
  topic.label = topic.name ?? topic.frequent.slice(0, 4).map(([word]) => word).join(", ");
  topic.text = fold(topic.documents.map((shown) => shown.parts.map(([text]) => text).join("")).join(" "));
  topic.words = new Map([...topic.frequent, ...topic.distinctive].map(([word]) => [fold(word), word]));
}

const badge = (topic) => element("span", { class: "badge" }, topic.number);
const link = (topic, attributes, ...children) =>
  element("a", { href: `#topic-${topic.number}`, style: topic.colour, ...attributes }, ...children);
const describe = (topic) => `Topic ${topic.number}: ${topic.label}`;
const prevalenceOf = (topic) => percent(topic.prevalence, topics.length > 100 ? 2 : 1);
const query = () => fold(search.value).trim();

// ---- The list and the search

// Why a topic matches, and how strongly: lower ranks come first. Null if it does not.
function match(topic, text, homes) {
  if (text === String(topic.number) || fold(topic.name ?? "").includes(text)) return { rank: -2 };
  const words = [...topic.words.keys()];
  const places = text.split(/[\s,]+/).filter(Boolean).map((term) => {
    const exact = words.indexOf(term);
    const partial = words.findIndex((word) => word.includes(term));
    return exact >= 0 ? [exact, exact] : [partial, 1000 + partial];
  });
  if (places.length && places.every(([place]) => place >= 0)) {
    const found = new Set(places.map(([place]) => topic.words.get(words[place])));
    return { rank: Math.max(...places.map(([, rank]) => rank)), why: `top word: ${[...found].join(", ")}` };
  }
  const share = homes.get(topic.number);
  if (share) return { rank: 999 - share / 100, why: `has ${share}% of this word's uses` };
  return topic.text.includes(text) ? { rank: 2000, why: "in a typical document" } : null;
}

function showList() {
  const text = query();
  const homes = new Map(report.wordTopics.find(([word]) => fold(word) === text)?.[1]);
  const matches = topics.toSorted(orderings[order.value])
    .map((topic) => [topic, text ? match(topic, text, homes) : { rank: 0 }])
    .filter(([, found]) => found)
    .sort(([, a], [, b]) => a.rank - b.rank);
  state.shown = matches.map(([topic]) => topic);
  document.getElementById("found").textContent =
    `${text ? `${count(matches.length)} of ` : ""}${count(topics.length)} topics`;
  document.getElementById("topics").replaceChildren(...matches.map(([topic, { why }]) =>
    link(topic, {}, badge(topic), clipped(topic.label),
      element("span", { class: "value" }, order.value === "coherence" ? topic.coherence.toFixed(2) : prevalenceOf(topic)),
      track(topic.prevalence / byPrevalence[0].prevalence),
      why && element("span", { class: "note clip" }, why))));
}

// ---- One topic

function topicView(topic) {
  const figure = (value, label) =>
    element("div", {}, element("strong", {}, value), element("span", { class: "note" }, label));
  const rank = byCoherence.indexOf(topic) + 1;
  return element("div", { style: topic.colour },
    element("h2", {}, badge(topic), element("span", { dir: "auto" }, topic.label)),
    element("div", { class: "figures" },
      figure(prevalenceOf(topic), "of all words"),
      figure(count(topic.leads), "documents have it as their main topic"),
      figure(topic.coherence.toFixed(2), `coherence (NPMI), rank ${rank} of ${topics.length}`)),
    element("div", { class: "columns" },
      element("div", {}, wordsCard(topic), groups && groupsCard(topic), relatedCard(topic)),
      card("Typical documents",
        topic.documents.map((shown) => documentView(shown, topic)),
        note(topic.documents.length
          ? "Shaded words belong to this topic: the darker, the more particular to it. Underlined words lead to another topic."
          : "No document holds any of the model's words."))));
}

function wordsCard(topic) {
  const choose = (ranking) => element("button", {
    "aria-pressed": state.ranking === ranking,
    onclick: () => { state.ranking = ranking; showView(); },
  }, ranking);
  const terms = query().split(/[\s,]+/).filter(Boolean);
  const rows = topic[state.ranking].map(([label, value, own]) =>
    ({ label, value, own, isHit: terms.some((term) => fold(label).includes(term)) }));
  const isFrequent = state.ranking === "frequent";
  return card(["Top words", element("div", { class: "switch" }, ["frequent", "distinctive"].map(choose))],
    barChart(isFrequent ? rows : rows.map((row) => ({ ...row, value: row.own }))),
    note(isFrequent
      ? "Each word's share of the topic."
      : "Words that are common here and rare elsewhere. The bar is this topic's share of the word's uses."));
}

function groupsCard(topic) {
  const rows = groups.labels.map((label, i) =>
    ({ label, value: groups.shares[i][topic.number], mark: topic.prevalence }));
  return card(`Prevalence by ${groups.name}`, barChart(rows), note("The line marks all documents."));
}

function relatedCard(topic) {
  return topic.related.length > 0 && card("Topics with similar words",
    element("div", { class: "links" }, topic.related.map((number) => topics[number])
      .map((other) => link(other, {}, badge(other), clipped(other.label)))));
}

function documentView(shown, topic) {
  const words = shown.parts.map(([text, number, tenths]) => number === undefined ? text
    : link(topics[number], {
      class: number === topic.number ? "own" : "",
      style: `${topics[number].colour};--strength:${tenths / 10}`,
      title: describe(topics[number]),
      tabindex: -1,
    }, text));
  const mix = shown.mix.map(([number, share]) => link(topics[number], {
    style: `${topics[number].colour};width:${100 * share}%`,
    title: `${percent(share)} ${describe(topics[number])}`,
  }));
  return element("article", {},
    element("div", { class: "head note" }, clipped(shown.label), `${percent(shown.share)} this topic`,
      element("div", { class: "mix" }, mix)),
    element("p", { class: "passage", dir: "auto" }, words));
}

// ---- All topics by group, and the model

function groupsView() {
  const cell = (topic, share) => {
    const lift = Math.log2(share / topic.prevalence) || 0;
    const strength = Math.min(Math.max(lift / 2.5, 0), 1);
    return element("td", { class: lift > 0 ? "" : "note", style: `--strength:${strength.toFixed(2)}` }, percent(share));
  };
  const heading = (label, size) =>
    element("th", { class: "clip", title: label }, label, element("span", { class: "note" }, count(size)));
  return card(`Prevalence by ${groups.name}`,
    element("span", { class: "note" }, "Each topic's share of a group's words, under the group's number of documents. " +
      "Colour marks a share above the topic's overall one."),
    element("table", {},
      element("thead", {}, element("tr", {}, element("th", {}), groups.labels.map((label, i) => heading(label, groups.sizes[i])))),
      element("tbody", {}, state.shown.map((topic) => element("tr", { style: topic.colour },
        element("th", { class: "clip" }, link(topic, {}, badge(topic), topic.label)),
        groups.shares.map((shares) => cell(topic, shares[topic.number])))))));
}

function modelView() {
  const { trace } = report;
  const dot = ([cx, cy], i) => element("circle",
    { cx, cy, r: topics.length > 100 ? 3.5 : 6, style: `${topics[i].colour};cursor:pointer`, onclick: () => go(`#topic-${i}`) },
    element("title", {}, describe(topics[i])));
  return element("div", { class: "narrow" },
    trace.steps.length > 0 && card("Convergence",
      xyChart(trace.steps, trace.values, "passes over the documents", "log-likelihood per token", (points) => [
        element("polyline", { points: points.join(" ") }),
        element("circle", { cx: points.at(-1)[0], cy: points.at(-1)[1], r: 4 })]),
      note("If the curve is still climbing at its end, train for longer.")),
    card("Coherence and prevalence",
      xyChart(topics.map((topic) => 100 * topic.prevalence), topics.map((topic) => topic.coherence),
        "prevalence (%)", "coherence (NPMI)", (points) => points.map(dot)),
      note("Coherence is high when a topic's top words occur together. Near or below 0, read the topic with care.")),
    card("Preparation", report.notes.map((text) => element("p", {}, text))));
}

// ---- Moving between views

let address = location.hash;

function showView() {
  state.topic = topics[address.match(/^#topic-(\d+)$/)?.[1]] ?? state.topic;
  const views = [
    ["Topics", `#topic-${state.topic.number}`, () => topicView(state.topic)],
    groups && [`By ${groups.name}`, "#groups", groupsView],
    ["Model", "#model", modelView],
  ].filter(Boolean);
  const [, current, view] = views.find(([, href]) => href === address) ?? views[0];
  document.getElementById("views").replaceChildren(...views.map(([name, href]) => element("a", { href }, name)));
  for (const item of document.querySelectorAll("nav a")) {
    item.setAttribute("aria-current", item.getAttribute("href") === current);
  }
  main.replaceChildren(view());
}

function go(target) {
  address = target;
  if (window === top) location.hash = target; // a notebook's frame has no address of its own
  showView();
  main.scrollTop = 0;
  if (window === top) document.querySelector('#topics [aria-current="true"]')?.scrollIntoView({ block: "nearest" });
}

addEventListener("click", (event) => {
  const target = event.target.closest("a")?.getAttribute("href");
  if (!target || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  go(target);
});
addEventListener("hashchange", () => location.hash !== address && go(location.hash));
addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = step && event.target.closest("#search, #topics") && state.shown[state.shown.indexOf(state.topic) + step];
  if (!next) return;
  event.preventDefault();
  go(`#topic-${next.number}`);
});
search.oninput = order.onchange = () => {
  showList();
  if (address !== "#groups" && query() && state.shown.length) address = `#topic-${state.shown[0].number}`;
  showView();
};

document.getElementById("facts").textContent =
  `${count(report.documents)} documents · ${count(report.tokens)} words kept · vocabulary of ${count(report.vocabulary)}`;
showList();
showView();
