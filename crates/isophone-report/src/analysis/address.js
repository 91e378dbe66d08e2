/** Keeps every menu's choice, and the section that was jumped to, in the page's address. */

/** A menu that a chart made has a name, which is its own only within that chart. */
const keyOf = (menu) => menu.id || `${menu.closest("[id]").id}-${menu.name}`;
const choiceOf = (menu) => menu.selectedOptions[0]?.textContent;
const allMenus = () => [...document.querySelectorAll("select")];

function keepInAddress() {
  const usual = new Map(allMenus().map((menu) => [menu, choiceOf(menu)]));
  const save = () => {
    const entry = (menu) => [keyOf(menu), choiceOf(menu) === usual.get(menu) ? null : choiceOf(menu)];
    writeAddress(Object.fromEntries(allMenus().map(entry)));
  };
  // A menu fills or sets only those after it, so one pass in order is enough.
  const restore = () => {
    const address = readAddress();
    for (const menu of allMenus()) {
      const wanted = [...menu.options].find(
        (option) => option.textContent === (address[keyOf(menu)] ?? usual.get(menu)),
      );
      if (!wanted || wanted.selected) continue;
      wanted.selected = true;
      menu.dispatchEvent(new Event("change"));
    }
  };
  const showSection = () => {
    const heading = document.getElementById(readAddress().section)?.querySelector("h2");
    if (!heading) return;
    heading.tabIndex = -1;
    heading.scrollIntoView();
    heading.focus({ preventScroll: true });
  };
  for (const link of document.querySelectorAll("nav a")) {
    const section = link.hash.slice(1);
    link.onclick = (event) => {
      event.preventDefault();
      history.pushState(null, "", addressWith({ section }));
      showSection();
    };
  }
  addEventListener("change", save);
  addEventListener("hashchange", restore);
  restore();
  // After Back or a reload, the browser returns to the very place.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") showSection();
}
