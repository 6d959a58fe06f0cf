// Rank the sections in BOOK for a query, by BM25. The stemmer and the stop words are Sphinx's.
const Ranking = (() => {
  // "Eqs. 2–4, 7" names four equations, and "Fig. 4a" is part of figure 4.
  const NUMBERED =
    /\b(eq|fig)(?:uation|ure)?s?\.?\s*\(?([ab]?\d+(?:\.\d+)?[a-d]?\b(?:(?:, | and | to |[–-])[ab]?\d+[a-d]?\b(?!\.\d))*)/g;
  const spellOut = (_, kind, numbers) =>
    numbers
      .replace(/(\d+)(?: to |[–-])(\d\d?)\b/g, (_, first, last) =>
        Array.from({ length: last - first + 1 }, (_, i) => +first + i).join(" "),
      )
      .replace(/(\d+)[a-d]/g, "$& $1")
      .replace(/[ab]?\d[\w.]*/g, ` ${kind}_$& `);

  // The stemmer would cut "optimizer" down to "optim", as it does "optimal".
  const stems = new Map(["optimizer", "optimizers"].map((word) => [word, "optimizer"]));
  const stem = (word) => {
    if (!stems.has(word)) stems.set(word, /\d/.test(word) ? word : new Stemmer().stemWord(word));
    return stems.get(word);
  };

  const ASKING = /^(how|wh(at|y|en|ere|ich|o)|do(es)?|did|can|should|i|my|an|ha(s|ve|ving)|from|than|happens?)$/;
  const terms = (text) =>
    (
      text
        .toLowerCase()
        .replace(/\bon-line\b/g, "online")
        .replace(/^\((?=\d+\.\d+\)$)/, "eq ")
        .replace(NUMBERED, spellOut)
        .replace(/parametri/g, "parameteri")
        .replace(/(?<=al|im|ar|ter)is(?=e|ing|ation)/g, "iz")
        .replace(/\\[a-z]+|['’]s\b/g, " ")
        // "Over-training" is also "overtraining".
        .replace(/(\p{L}+)-(\p{L}+)/gu, "$1 $2 $1$2")
        .normalize("NFKD")
        .replace(/\p{M}/gu, "")
        .match(/\w*\d\.\d+|[\p{L}\d_]+/gu) ?? []
    )
      .filter((word) => !stopwords.includes(word) && !ASKING.test(word))
      .map(stem);

  const pairs = (list) => list.slice(1).map((term, i) => `${list[i]} ${term}`);
  const tally = (list, counts = new Map()) => {
    for (const term of list) counts.set(term, (counts.get(term) ?? 0) + 1);
    return counts;
  };

  const index = () => {
    const pages = new Map(BOOK.sections.map(({ page }) => [page, { counts: new Map(), length: 0 }]));
    return BOOK.sections.map((section) => {
      // A page's title speaks for all its sections, and no more for the first.
      const heading = section.heading === section.title ? [] : terms(section.heading);
      const title = terms(`${section.title} ${section.page.split("/").at(-1)}`);
      const body = terms([section.heading, section.passages, section.defines].flat().join(" "));
      const [all, page] = [[...body, ...pairs(body)], pages.get(section.page)];
      tally(all, page.counts);
      page.length += body.length;
      const alone = section.verdict || /^lib\./.test(section.heading);
      const defines = section.defines.map(terms);
      return { heading, title, page, alone, defines, counts: tally(all), length: body.length };
    });
  };

  // The query's terms, and the same with each synonym in place of its fellow.
  const readings = (query) => {
    const asked = [...new Set(terms(query))];
    const others = BOOK.synonyms.flatMap((names) => {
      const phrases = names.map((name) => terms(name.replaceAll("-", " ")));
      const used = phrases.findLast((phrase) => phrase.every((term) => asked.includes(term)));
      const rest = asked.filter((term) => !used?.includes(term));
      return used ? phrases.filter((p) => p !== used).map((phrase) => [...rest, ...phrase]) : [];
    });
    return [asked, ...others];
  };

  // A reader who remembers 13.87 should find 13.8702, and one who stops typing should find the word.
  const forms = (term, vocabulary) => {
    const open = /^\d+\.\d/.test(term) || (/^\D{4,}$/.test(term) && !vocabulary.has(term));
    return open ? [...vocabulary].filter((word) => word.startsWith(term) && !word.includes(" ")) : [term];
  };

  // From 0 towards 1, as a text has more of these words for its length. Brevity earns nothing.
  const density = ({ counts, length }, words, usual = 150, half = 0.6) => {
    const count = words.reduce((sum, word) => sum + (counts.get(word) ?? 0), 0);
    return count / (count + half + half * Math.max(1, length / usual));
  };
  const named = (name, words) => (name.some((word) => words.includes(word)) ? name.length ** -0.25 : 0);

  // A term or phrase counts in a section and on its page. It weighs much if it is rare.
  const scores = (entries, wanted) => {
    const phrases = pairs(wanted.map(([word]) => word)).map((phrase) => [phrase]);
    const found = [...wanted, ...phrases].map((words, n) => {
      const local = entries.map((e) => density(e, words) + 0.8 * named(e.heading, words));
      const around = (e) => (e.alone ? density(e, words) : density(e.page, words, 900, 2.5));
      const here = entries.map((e, i) => local[i] + around(e) + 0.9 * named(e.title, words));
      const rarity = Math.log(1 + entries.length / (3 + local.filter(Boolean).length));
      return { local, here, weight: rarity * (wanted[n] ? 1 : 0.3) };
    });
    const sum = (part) => found.reduce((total, term) => total + term.weight * part(term), 0);
    return entries.map(({ defines }, i) => {
      // A section that defines just what was asked for gets a bonus.
      const defined = defines.some((name) => `${name}` === `${wanted.map(([word]) => word)}`);
      if (!sum(({ local }) => local[i])) return 0;
      return sum(({ here }) => here[i] ** 0.7) / sum(() => 1) + 0.4 * defined;
    });
  };

  // Some pages mention everything in passing. A function is still found first by its name.
  const weight = ({ page, heading }, names) => {
    const name = names.find((name, n) => (!n || /_/.test(name)) && `.${heading}`.endsWith(`.${name}`));
    if (name) return /[._]/.test(name) ? 5 : 1;
    return /index|api-|contrib|biblio|Exercises|Other names/.test(page + heading) ? 0.65 : 1;
  };

  let entries;
  // Return the sections that match, best first, and the words by which they do.
  const search = (query) => {
    entries ??= index();
    const known = new Set(entries.flatMap((e) => [...e.counts.keys(), ...e.title]));
    const wanted = readings(query).map((reading) => reading.map((term) => forms(term, known)));
    const [scored, words] = [wanted.map((reading) => scores(entries, reading)), wanted.flat(2)];
    const score = (section, i) =>
      weight(section, [query.trim(), ...words]) * Math.max(...scored.map((each) => each[i]));
    const found = BOOK.sections.map((s, i) => ({ ...s, score: score(s, i) })).filter((s) => s.score);
    return { sections: found.sort((a, b) => b.score - a.score), words: new Set(words) };
  };

  return { search, terms };
})();
