import { fill, h } from "../lib/dom.js";
import { day } from "../lib/format.js";
import { go, here, href, router } from "../lib/router.js";
import { recentChats } from "../lib/state.js";
import { Lasting } from "../lib/storage.js";
import { SCREENS } from "../screens.js";
import { button, iconButton } from "../ui/buttons.js";
import { titleOf } from "../ui/chat-actions.js";
import { segments } from "../ui/fields.js";
import { icon } from "../ui/icons.js";
import { progressBar } from "../ui/progress.js";

export function sidebar() {
  const recent = h("nav.recent", { "aria-label": "Recent chats" });
  const element = h(
    "aside.sidebar",
    { "aria-label": "Sidebar" },
    h("p.brand", h("img", { src: "/art/limpet.svg", alt: "", width: 30, height: 30 }), "Limpet"),
    button("New chat", () => go(href("chat")), { icon: "plus" }),
    h(
      "nav.menu",
      { "aria-label": "Screens" },
      Object.entries(SCREENS).map(
        ([name, { menu }]) => menu && h("a", { href: href(name) }, icon(menu[1]), menu[0]),
      ),
    ),
    recent,
    progressBar(),
    h("div.sidebar-foot", themeSwitch(), iconButton("leave", "Sign out", signOut)),
  );

  function markCurrent() {
    const { name, path } = here();
    const current = name === "chat" ? href(name, ...path) : href(name);
    for (const link of element.querySelectorAll("a"))
      link.ariaCurrent = link.hash === current ? "page" : null;
  }

  router.on("moved", markCurrent);
  recentChats.follow((chats) => {
    const focused = recent.querySelector("a:focus")?.getAttribute("href");
    const days = Map.groupBy(
      chats,
      ({ updated }) => (/^(Today|Yesterday)$/.exec(day(updated)) ?? ["Earlier"])[0],
    );
    fill(
      recent,
      [...days].map(([label, ofDay]) => [h("p.eyebrow", label), ofDay.map(chatLink)]),
    );
    [...recent.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
    markCurrent();
  });
  return element;
}

/** @param {Wire.ListedChat} chat */
function chatLink(chat) {
  const state = chat.waiting ? "Waiting for you" : chat.running && "Replying";
  const dot =
    state && h("i.dot", { role: "img", "aria-label": state, title: state, "data-waiting": chat.waiting });
  return h("a", { href: href("chat", chat.session_id) }, h("span.truncated", titleOf(chat)), dot);
}

function themeSwitch() {
  const { dataset } = document.documentElement;
  /** @param {IconName} name @param {string} title */
  const option = (name, title) => h("span", { title }, icon(name), h("span.visually-hidden", title));
  const themes = {
    system: option("system", "System theme"),
    light: option("light", "Light theme"),
    dark: option("dark", "Dark theme"),
  };
  return segments("Theme", themes, dataset.theme ?? "system", (theme) => {
    dataset.theme = theme;
    new Lasting("theme").write(theme);
  });
}

/** Drafts are private, so they go too. */
async function signOut() {
  await fetch("/signout", { method: "POST" });
  localStorage.clear();
  sessionStorage.clear();
  location.assign("/signin");
}
