// Which texts a reader's query fits. It is plain text, often copied from the page, and never a pattern.

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/**
 * Any part of a name fits, in any letter case. "…" stands for what the page cut out of a long name. A separator
 * between letters is optional, since the tables' "all_gather" is a kernel's "AllGather", and their "send_receive" its "SendRecv".
 */
export function partOfName(query: string): (name: string) => boolean {
  const pieces = query.split("…").filter(Boolean);
  const patterns = pieces.map(
    (piece) =>
      new RegExp(
        escaped(piece)
          .replace(/(?<=\p{L})[-_ ](?=\p{L})/gu, "[-_ ]?")
          .replace(/receive/i, "(?:receive|recv)"),
        "i",
      ),
  );
  return (name) => {
    let rest = name;
    for (const pattern of patterns) {
      const found = pattern.exec(rest);
      if (!found) return false;
      rest = rest.slice(found.index + found[0].length);
    }
    return patterns.length > 0;
  };
}

const spacedWords = (text: string) => ` ${(text.toLowerCase().match(/\p{L}+|\d+/gu) ?? []).join(" ")} `;

/** Only whole words fit, so that "rank 2" finds neither rank 28 nor replica 2. */
export function wordsOfLabel(query: string): (label: string) => boolean {
  const words = spacedWords(query);
  return (label) => words.trim() !== "" && spacedWords(label).includes(words);
}
