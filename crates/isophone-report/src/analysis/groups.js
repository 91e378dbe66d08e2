/** The part of the page that says what sets groups apart. Its numbers come as text, rounded once. */

function showGroupTests() {
  const columns = [
    ["Column", (row) => row.name],
    ["Speakers", (row) => String(row.speakers)],
    ["Share of the variation", (row) => row.share],
    ["By chance", (row) => row.chance],
    ["p", (row) => row.p],
  ];
  if (index.tests.some((row) => row.covariates)) columns.push(["Adjusted for", (row) => row.covariates]);
  showTable("group-tests", index.tests, columns, "There are too few speakers to test a column.");
}

function showGroupPair({ names, entities: sides, rows }, showChart) {
  const side = (place) => [
    [names[place], (row) => `${row.means[place]} (${row.speakers[place]})`],
    [
      "Listen",
      ({ typical, phones: [phoneA, phoneB] }) =>
        typical[place] === null ? "" : listenButtons({ entity: typical[place], phoneA, phoneB }),
    ],
  ];
  const columns = [
    ["Measure", (row) => row.name],
    ...side(0),
    ...side(1),
    ["Difference", (row) => row.difference],
    ["95% interval", (row) => row.interval],
    ["Adjusted p", (row) => row.p],
  ];
  showTable("group-differences", rows, columns, "A comparison needs three speakers on each side.");
  byId("group-vowels").hidden = sides.includes(null);
  if (!sides.includes(null)) showChart(sides.map(vowelsOf));
}

function showGroups(grouping, showChart) {
  const { pairs, figures } = readData(`groups-${grouping}`);
  byId("group-pairs").hidden = !pairs.length;
  showFigure("group-figures", figures.map((svg) => `<figure>${svg}</figure>`).join(""));
  const show = () => showGroupPair(pairs[chosen("group-pair")], showChart);
  const names = pairs.map((pair) => pair.names.join(" and "));
  fillChoice("group-pair", names, 0, show);
  if (pairs.length) show();
}
