/** AT-SPI's role numbers, which unlike their names are the same in every toolkit, by ARIA's name. */
const NUMBERS: Record<string, number[]> = {
  alert: [2, 101],
  article: [109],
  button: [43, 129],
  canvas: [6, 18],
  cell: [56],
  checkbox: [7],
  columnheader: [10, 57],
  combobox: [11],
  dialog: [9, 16, 19, 22],
  document: [82, 92, 93, 94, 95, 96],
  form: [87],
  group: [39, 99],
  heading: [83],
  img: [26, 27],
  link: [88],
  list: [31],
  listbox: [98],
  listitem: [32],
  menu: [33, 41],
  menubar: [34],
  menuitem: [35, 59],
  menuitemcheckbox: [8],
  menuitemradio: [45],
  progressbar: [42, 103],
  radio: [44],
  region: [110],
  row: [90],
  rowheader: [47, 58],
  scrollbar: [48],
  separator: [50],
  slider: [15, 51],
  spinbutton: [52],
  status: [54],
  switch: [130],
  tab: [37],
  table: [55, 66],
  tablist: [38],
  text: [29, 81, 116],
  textbox: [40, 60, 61, 79],
  toolbar: [63],
  tooltip: [64],
  tree: [65],
  treeitem: [91],
  window: [23, 69],
  // These are ours, and no reply shows them.
  date: [12],
  paragraph: [73],
  toggle: [62],
  viewport: [49, 68],
};

export const PASSWORD_ROLE = 40;
export const TERMINAL_ROLE = 60;
export const WEB_PAGE_ROLE = 95;

const NAMES = new Map(
  Object.entries(NUMBERS).flatMap(([name, numbers]) => numbers.map((number) => [number, name] as const)),
);

export function roleOf(number: number): string {
  return NAMES.get(number) ?? "generic";
}

const set = (names: string): Set<string> => new Set(names.split(" "));

export const MENU_ITEMS = set("menuitem menuitemcheckbox menuitemradio");
/** They hold a value, and a label beside them names them. */
export const FIELDS = set("textbox spinbutton combobox slider progressbar date switch");
/** What is written on them is their name. */
export const CAPTIONED = new Set([
  ...set(
    "button toggle checkbox radio link tab heading option listitem treeitem cell columnheader rowheader",
  ),
  ...MENU_ITEMS,
]);
/** Their children can be countless. */
export const COLLECTIONS = set("table tree list listbox");
/** They are there to be read, or to hold others, and not to be acted on. */
export const PASSIVE = set(
  "alert article dialog document form group heading img list listbox menu menubar region row status table tablist text toolbar tooltip tree window",
);

/** Every role that a reply can show. */
export const ROLES = [...Object.keys(NUMBERS), "option"]
  .filter((role) => !set("date paragraph toggle viewport scrollbar separator").has(role))
  .sort();
