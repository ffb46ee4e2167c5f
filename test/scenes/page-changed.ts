import { type Case, focus, hover, label, script } from "./page-steps.ts";

const scrollList = (pixels: number) => script(`$("#list").scrollTop += ${pixels}`);
const modal = script(`$("#ask").showModal()`);
const bareModal = script(`$("#ask").className = "bare"; $("#ask").showModal()`);
const ROW = 32;

export const CHANGED: Case[] = [
  { name: "a modal dialog covers the target", change: modal, input: { click: "#row9 .name" } },
  { name: "a modal dialog's backdrop dims the target", change: modal, input: { click: "#approve" } },
  {
    name: "a dialog without a backdrop covers a row's blank part",
    change: bareModal,
    input: { click: "#row9 .customer" },
  },
  {
    name: "a modal dialog opens",
    prepare: focus("#note"),
    change: modal,
    shows: "#row9",
    input: { type: "x" },
  },
  {
    name: "a dialog without a backdrop opens",
    prepare: focus("#note"),
    change: bareModal,
    shows: "#row9",
    input: { key: "Return" },
  },
  { name: "a toast covers a button", change: (page) => page.toast("#reject"), input: { click: "#reject" } },
  {
    name: "a toast that was the target has gone",
    prepare: (page) => page.toast("#row5 .blank"),
    change: script(`$(".toast").remove()`),
    input: { click: ".toast" },
  },
  {
    name: "a notification covers a button",
    change: (page) => page.notify("#approve"),
    input: { click: "#approve" },
  },
  {
    name: "a notification covers the list",
    change: (page) => page.notify("#row5"),
    input: { scroll: "#row5" },
  },
  { name: "the list scrolled by part of a row", change: scrollList(50), input: { click: "#row5 .name" } },
  {
    name: "the list scrolled by one row, under a name",
    change: scrollList(ROW),
    input: { click: "#row5 .name" },
  },
  {
    name: "the list scrolled by one row, under a blank part",
    change: scrollList(ROW),
    shows: "#row5",
    input: { click: "#row5 .blank" },
  },
  {
    name: "the list scrolled by one row, under a Delete button like the next",
    change: scrollList(ROW),
    shows: "#row5",
    input: { click: "#row5 .delete" },
  },
  {
    name: "the list scrolled by seven rows, so that only the numbers differ",
    change: scrollList(7 * ROW),
    shows: "#row3",
    input: { click: "#row3 .delete" },
  },
  {
    name: "the rows were sorted anew",
    change: script(`$("#list").append(...[...$("#list").children].reverse())`),
    shows: "#row5",
    input: { click: "#row5 input" },
  },
  {
    name: "a row above was removed",
    change: script(`$("#row2").remove()`),
    shows: "#row5",
    input: { click: "#row5 .delete" },
  },
  {
    name: "one row alone is now about something else",
    change: label("#row5 .name", "Contract 77"),
    shows: "#row5",
    input: { click: "#row5 .delete" },
  },
  { name: "a button's label changed", change: label("#approve", "Delete all"), input: { click: "#approve" } },
  { name: "one digit of a label changed", change: label("#pay", "Pay $180"), input: { click: "#pay" } },
  {
    name: "one digit of a hovered label changed",
    prepare: hover("#pay"),
    change: label("#pay", "Pay $180"),
    input: { click: "#pay" },
  },
  {
    name: "a label changed as the pointer came onto it",
    change: (page) => label("#pay", "Pay $730")(page).then(() => page.hover("#pay")),
    input: { click: "#pay" },
  },
  {
    name: "a checkbox was ticked",
    change: script(`$("#urgent").checked = true`),
    input: { click: "#urgent" },
  },
  {
    name: "two buttons were swapped",
    change: script(`$("#actions").prepend($("#reject"), " ")`),
    input: { click: "#approve" },
  },
  {
    name: "a button moved away",
    change: script(`$("#plain").style.marginLeft = "200px"`),
    input: { click: "#plain" },
  },
  {
    name: "a button appeared on empty space",
    prepare: script(`$("#reject").style.opacity = 0`),
    change: script(`$("#reject").style.opacity = 1`),
    input: { click: "#reject" },
  },
  {
    name: "a drop-down opened over the target",
    change: (page) => page.click("#currency"),
    input: { click: "#approve" },
  },
  {
    name: "the page was replaced",
    prepare: focus("#note"),
    change: script(`$("main").innerHTML = "<h1>Signed out</h1><input autofocus>"`),
    shows: "#list",
    input: { type: "x" },
  },
  {
    name: "a radio button was chosen",
    change: script(`$("#mail").checked = true`),
    input: { click: "#mail" },
  },
  {
    name: "a button was disabled under the pointer",
    prepare: hover("#approve"),
    change: script(`$("#approve").disabled = true`),
    input: { click: "#approve" },
  },
  {
    name: "two neighbouring rows changed places",
    change: script(`$("#row6").after($("#row5"))`),
    shows: "#row5",
    input: { click: "#row5 .delete" },
  },
  {
    name: "a grey label changed on a dark button",
    prepare: script(`$("#pay").style = "background: #222; color: #888"`),
    change: label("#pay", "Pay $150"),
    input: { click: "#pay" },
  },
  {
    name: "a small prompt opened without dimming the page",
    prepare: focus("#note"),
    change: script(
      `$("#ask").style = "width: 200px; height: 70px; border: 1px solid #ccc"; $("#ask").show()`,
    ),
    shows: "#row9",
    input: { key: "Return" },
  },
];
