const WORDS = ["The", "quick,", "Brown", "fox;", "déjà", "Übung", "(42)", "Привет", "jumps!", "over"];

/** Lines of ASCII, accented and Cyrillic words, and of far more Chinese characters than there are spare keys. */
export function mixedText(length: number): string {
  let text = "";
  for (let word = 0; text.length < length; word++) {
    text += word % 3 === 2 ? String.fromCharCode(0x4e00 + word, 0x5e00 + word) : WORDS[word % WORDS.length];
    text += word % 12 === 11 ? "\n" : " ";
  }
  return `${text.slice(0, length - 1)}.`;
}
