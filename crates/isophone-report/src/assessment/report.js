const { learners, summary, hasReference } = readData("class");
for (const [index, learner] of learners.entries()) learner.index = index;
const COLUMNS = { index: "Learner", total: "Score", structure: "Structure", assessed: "Sentences" };
const MOST_NAMES = 12;

const linkTo = ({ name }, text = name) =>
  element("a", { href: addressWith({ learner: name, sheets: null }) }, text);
const pageOf = ({ index }) => learnerView(readData(`learner-${index}`), hasReference);

/** In the order that the address asks for. Those with no value come last. */
function sortedLearners() {
  const { sort = "index", descending } = readAddress();
  const value = (learner) => (descending ? -1 : 1) * learner[sort];
  return learners.toSorted((a, b) => (a[sort] == null) - (b[sort] == null) || value(a) - value(b));
}

function lessonView({ advice, learners: members }) {
  const heard = advice.heard == null ? "" : `, often heard as /${symbol(advice.heard)}/`;
  const view = adviceView(
    { ...advice, finding: `${members.length} of ${learners.length} learners${heard}.` },
    null,
  );
  const names = members.slice(0, MOST_NAMES).flatMap((index) => [", ", linkTo(learners[index])]);
  const more = members.length > MOST_NAMES && ` and ${members.length - MOST_NAMES} more`;
  view.append(element("p", { className: "muted" }, "For ", names.slice(1), more, "."));
  return view;
}

function classRow(learner) {
  const { total, structure, assessed, sentences, practise } = learner;
  const topic = ([phone, title]) => (phone == null ? title.toLowerCase() : `/${symbol(phone)}/`);
  return element(
    "tr",
    {},
    element("td", {}, linkTo(learner)),
    element("td", { className: "score" }, fixed(total), scoreBar(total)),
    element("td", {}, fixed(structure, 2)),
    element("td", {}, assessed === sentences ? `${assessed}` : `${assessed} of ${sentences}`),
    element("td", {}, practise.map(topic).join(", ") || "–"),
  );
}

function showClass() {
  const { sort = "index", descending } = readAddress();
  for (const heading of byId("headings").children)
    heading.ariaSort = heading.dataset.sort !== sort ? null : descending ? "descending" : "ascending";
  byId("learners").replaceChildren(...sortedLearners().map(classRow));
  byId("lessons").replaceChildren(
    summary.lessons.length
      ? element("ol", { className: "advice" }, summary.lessons.map(lessonView))
      : element(
          "p",
          {},
          "No difficulty is shared widely enough for a lesson. Each learner's page has their own next step.",
        ),
  );
  byId("sheets").href = addressWith({ sheets: "all" });
}

function sortHeading([sort, text]) {
  const onclick = () => {
    const now = { sort: "index", ...readAddress() };
    writeAddress({ sort, descending: now.sort === sort && !now.descending ? "yes" : null });
    showClass();
  };
  const heading = element("th", {}, element("button", { title: "Sort", onclick }, text));
  heading.dataset.sort = sort;
  return heading;
}

function showPages(shown) {
  const order = sortedLearners();
  const place = shown.length === 1 ? order.indexOf(shown[0]) : Number.NaN;
  byId("learner").replaceChildren(
    element(
      "nav",
      { className: "controls" },
      learners.length > 1 &&
        element("a", { href: addressWith({ learner: null, sheets: null }) }, "All learners"),
      order[place - 1] && linkTo(order[place - 1], "Previous"),
      order[place + 1] && linkTo(order[place + 1], "Next"),
      element("button", { onclick: () => print() }, "Print"),
    ),
    ...shown.map(pageOf),
  );
  if (learners.length === 1) byId("learner").querySelector("h2").after(failuresView(summary.failures));
}

/** Shows what the address names, at the place where the reader left it. */
function route() {
  const { learner, sheets } = readAddress();
  const shown = sortedLearners().filter(({ name }) => sheets || learners.length === 1 || name === learner);
  byId("overview").hidden = shown.length > 0;
  byId("learner").hidden = !shown.length;
  if (shown.length) showPages(shown);
  else showClass();
  const left = [...byId("learners").querySelectorAll("a")].find((link) => link.hash === history.state?.link);
  (shown.length ? byId("learner").querySelector("h2") : left)?.focus({ preventScroll: true });
  scrollTo(0, history.state?.scroll ?? 0);
}

function rememberPlace({ target }) {
  history.replaceState({ scroll: scrollY, link: target.hash ?? history.state?.link }, "");
}

byId("headings").append(...Object.entries(COLUMNS).map(sortHeading), element("th", {}, "Practise"));
byId("findings").append(...summary.findings.map((finding) => element("li", {}, finding)));
byId("failures").append(failuresView(summary.failures));
history.scrollRestoration = "manual";
addEventListener("click", rememberPlace);
addEventListener("scrollend", rememberPlace);
addEventListener("hashchange", route);
offerSaving();
route();
