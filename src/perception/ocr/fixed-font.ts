// X's own font, "fixed" (6x13, in the public domain), which is xterm's unless it is told otherwise.

export const CELL = { width: 6, height: 13 };
export const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** From "!" to "~". Each digit of base 64 is a row of six pixels. */
const SHAPES = `
AAIIIIIIIAIAA AAUUUAAAAAAAA AAAUU+U+UUAAA AAIeoocKK8IAA AASqUEIQUqkAA AAAQooQomkaAA AAIIIAAAAAAAA
AEIIQQQQQIIEA AQIIEEEEEIIQA AAIqcqIAAAAAA AAAAII+IIAAAA AAAAAAAAAMIQA AAAAAA+AAAAAA AAAAAAAAAIcIA
AACCEEIQQggAA AAIUiiiiiUIAA AAIYoIIIII+AA AAciiCEIQg+AA AA+CEIcCCicAA AAEEMUUk+EEAA AA+ggsyCCicAA
AAcigg8iiicAA AA+CEEIIQQQAA AAciiiciiicAA AAciiieCCicAA AAAAIcIAAIcIA AAAAIcIAAMIQA AACEIQgQIECAA
AAAAA+AA+AAAA AAgQIECEIQgAA AAciiCEIIAIAA AAciimqqsgeAA AAIUiii+iiiAA AA8SSScSSS8AA AAcigggggicAA
AA8SSSSSSS8AA AA+ggg8ggg+AA AA+ggg8ggggAA AAcigggmiicAA AAiiii+iiiiAA AAcIIIIIIIcAA AAOEEEEEEkYAA
AAiikowokiiAA AAgggggggg+AA AAii2qqiiiiAA AAiyyqqmmiiAA AAciiiiiiicAA AA8iii8ggggAA AAciiiiiiqcCA
AA8iii8okiiAA AAciggcCCicAA AA+IIIIIIIIAA AAiiiiiiiicAA AAiiiiUUUIIAA AAiiiiqqqqUAA AAiiUUIUUiiAA
AAiiUUIIIIIAA AA+CEEIQQg+AA AcQQQQQQQQQcA AAggQQIEECCAA AcEEEEEEEEEcA AAIUiAAAAAAAA AAAAAAAAAAA+A
AIEAAAAAAAAAA AAAAAcCeimaAA AAggg8iiii8AA AAAAAciggicAA AACCCeiiiieAA AAAAAci+gicAA AAMSQQ8QQQQAA
AAAAAciiieCic AAgggsyiiiiAA AAAIAYIIIIcAA AAAEAMEEEEkkY AAgggkowokiAA AAYIIIIIIIcAA AAAAA0qqqqiAA
AAAAAsyiiiiAA AAAAAciiiicAA AAAAA8iii8ggg AAAAAeiiieCCC AAAAAsyggggAA AAAAAciYEicAA AAAQQ8QQQSMAA
AAAAAiiiimaAA AAAAAiiiUUIAA AAAAAiiqqqUAA AAAAAiUIIUiAA AAAAAiiimaCic AAAAA+EIQg+AA AGIIIIwIIIIGA
AAIIIIIIIIIAA AwIIIIGIIIIwA AASqkAAAAAAAA`;

/** xterm makes a letter bold by drawing it again, one pixel to the right. */
function bold(shape: string): string {
  return shape.replace(
    /./g,
    (digit) => DIGITS[DIGITS.indexOf(digit) | (DIGITS.indexOf(digit) >> 1)] as string,
  );
}

/** Each sign by its shape. */
export const SIGNS = new Map(
  SHAPES.trim()
    .split(/\s/)
    .flatMap((shape, at) =>
      [shape, bold(shape)].map((drawn) => [drawn, String.fromCharCode(33 + at)] as const),
    ),
);
