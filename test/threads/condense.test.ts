import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { condense, showComment, summarize } from "../../runtime/github/threads/condense.ts";

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}`);
const SUGGESTION = "```suggestion\nconst a = 1;\n\n\n<!-- kept -->\n```";

describe("condensing a comment", () => {
  test.each([
    [
      "a bot's hidden state",
      "<!-- state\n```\nid: 4\n-->\nFix this <!-- a -->now<!-- b --> please",
      "Fix this now please",
    ],
    ["a linked badge", "[![P1](https://img.shields.io/badge/P1-red)](https://example.com)\nSlow", "Slow"],
    ["a badge in a title", "**<sub><sub>![P1 Badge](https://example.com/p1)</sub></sub>  Leak**", "**Leak**"],
    ["an HTML badge", '<a href="#"><img alt="P1" src="https://example.com/p1.svg"></a> Leak', "Leak"],
    ["a picture button", 'Leak\n\n<a href="x"><picture>\n<img src="a.png">\n</picture></a>', "Leak"],
    ["blank lines and CRLF", "\r\n\r\none\r\n\r\n \r\n\r\ntwo  \r\n\r\n", "one\n\ntwo"],
    [
      "nested details",
      "a\n<details open>\n<summary><b>Why</b>\nso</summary>\n<details><summary>In</summary>x</details>y\n</details>\nb",
      "a\n[details: Why so]\nb",
    ],
    ["details with no summary", "<details>\n\n```\n</details>\n```\n</details>", "[details]"],
  ])("drops or folds %s", (_, body, text) => {
    expect(condense(body)).toEqual({ text, truncated: false });
  });

  test.each([
    ["a screenshot", "![before](https://example.com/assets/1.png)"],
    ["markup in a code block", "See:\n\n```html\n<!-- c -->\n\n\n<details></details>\n```\n\nOK"],
    ["markup in inline code", "Use `<!-- x -->` or `<details>` with `</details>`"],
    ["markup that is never closed", "a <!-- b\n<details>\n<picture> c"],
    ["code blocks side by side", "```\na\n```\n~~~\nb\n~~~\n\n````\n```\n````"],
    ["a code block that is never closed", "```\n<!-- a -->"],
  ])("leaves %s as it is", (_, body) => {
    expect(condense(body).text).toBe(body);
  });

  test("30 lines are kept, and the rest counted", () => {
    expect(condense(numbered(30).join("\n")).truncated).toBe(false);
    expect(condense(numbered(45).join("\n"))).toEqual({
      text: [...numbered(30), "... 15 more lines (--full shows all)"].join("\n"),
      truncated: true,
    });
  });

  test.each([
    ["inside details", `<details>\n<summary>Fix</summary>\n\n${SUGGESTION}\n\n</details>`],
    ["across the cut", `${numbered(28).join("\n")}\n${SUGGESTION}\nmore`],
    ["after the cut", `${numbered(50).join("\n")}\n${SUGGESTION}`],
  ])("a suggestion %s survives whole", (_, body) => {
    expect(condense(body).text).toContain(SUGGESTION);
  });

  test("a suggestion's lines are given apart, even when it deletes", () => {
    const suggestionOf = (body) => showComment({ body }, { full: false }).suggestion;
    expect(suggestionOf("Try\r\n```suggestion\r\n  a\r\n  b\r\n```\r\n")).toBe("  a\n  b");
    expect(suggestionOf("```suggestion\n```")).toBe("");
    expect(suggestionOf("```js\na\n```")).toBeUndefined();
  });

  // Each is 16 times GitHub's limit, so a quadratic pattern would not finish.
  test.each([
    "<!--",
    "<picture",
    "<details>",
    "<details><summary>",
    "<details></details>",
    "<img ",
    "![",
    "![a](",
    "[<!---->](",
    "<a><!----> ",
    "`",
    "~",
    "```\n",
    "````\n```",
    " ",
    "\n",
    "_a_ | ",
    "<a",
  ])("a megabyte of %j is got through", (piece) => {
    const body = piece.repeat(2 ** 20 / piece.length);
    for (const text of [`${body}x`, `${body}</details>`]) {
      expect(condense(text).text.split("\n").length).toBeLessThanOrEqual(31);
      expect(summarize(text)).not.toContain("\n");
    }
  });

  test("whatever is around it, a closed HTML comment outside code never shows", () => {
    const piece = fc.constantFrom("a", "\n", " ", "<details>", "</details>", "<summary>", "</summary>", "<!-- hid -->");
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => !/hid|\0/.test(condense(pieces.join("")).text)),
      { seed: 1, numRuns: 2000 },
    );
  });
});

describe("a comment's summary", () => {
  test.each([
    ["is its first line", "  Use Vec<T> here\nbecause", "Use Vec<T> here"],
    ["is never hidden state or a badge", "<!-- id -->\n![m](https://example.com/m.svg)\n\n---\nLeak", "Leak"],
    ["passes over a bot's labels", "_⚠️ Potential issue_ | _Major_\n\n**Close the file**", "**Close the file**"],
    ["passes over a fold and a quotation", "<details>x</details>\n> old\nnew", "new"],
    ["says when there is only a suggestion", SUGGESTION, "(suggested change)"],
    ["is the code when there is only code", "```sh\nmake\n```", "make"],
    ["is an emoji when that is all", "👍", "👍"],
    ["is empty when nothing shows", "<!-- id -->", ""],
  ])("%s", (_, body, summary) => {
    expect(summarize(body)).toBe(summary);
  });
});
