// The review queue and the threshold slider. A card moves on only once the server has stored its label.
"use strict";
(() => {
  const one = (selector, root = document) => root.querySelector(selector);
  const patience = 30000;

  // waiting[0] is on show. Each of done holds a card and the time that names its feedback.
  let queue, waiting, done, met, fetching, busy;

  function say(tone, ...parts) {
    const status = one("#queue-status");
    status.className = `notice ${tone}`;
    status.replaceChildren(...parts);
  }

  // The text comes as JSON, since the HTML parser would change its line ends, and so the offsets.
  function cardOf(element) {
    const { id, tenant, response } = JSON.parse(element.dataset.answer);
    return { element, id, tenant, name: JSON.stringify([tenant, id]), points: [...response], spans: [] };
  }

  async function load() {
    const reply = await fetch(queue.dataset.source, { signal: AbortSignal.timeout(patience) });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (!reply.ok) throw new Error(one("[data-problem] h2", page)?.textContent ?? reply.statusText);
    for (const card of [...page.querySelectorAll("[data-answer]")].map(cardOf)) {
      if (!met.has(card.name)) met.add(card.name), waiting.push(card);
    }
  }

  async function refill() {
    if (fetching) return;
    let problem;
    fetching = true;
    await load().catch((error) => { problem = error.message; });
    fetching = false;
    one("#queue-problem span").textContent = problem ?? "";
    if (!one("#queue-card").firstChild) show();
  }

  function show() {
    const card = waiting[0], problem = one("#queue-problem span").textContent;
    one("#queue-card").replaceChildren(...(card ? [card.element] : []));
    one("#queue-loading").hidden = !!card || !fetching;
    one("#queue-problem").hidden = !!card || fetching || !problem;
    one("#queue-empty").hidden = !!card || fetching || !!problem;
    for (const button of queue.querySelectorAll("[data-say], #mark")) button.disabled = !card;
    one("#undo").disabled = !done.length;
    if (card) paint(card);
  }

  async function post(card, body) {
    let reply;
    try {
      reply = await fetch("/v1/feedback", {
        method: "POST", headers: { "Content-Type": "application/json" }, signal: AbortSignal.timeout(patience),
        body: JSON.stringify({ id: card.id, tenant: card.tenant, ...body }),
      });
    } catch {
      throw new Error("Plumbline did not answer");
    }
    const receipt = await reply.json().catch(() => ({}));
    if (!reply.ok || !receipt.time) throw new Error(receipt.error ?? `the reply was ${reply.status}, with no receipt`);
    return receipt;
  }

  // A key that is pressed during a write is dropped: it would land on an answer that nobody has seen.
  async function exclusively(failure, work) {
    if (busy) return;
    queue.setAttribute("aria-busy", busy = true);
    try {
      await work();
    } catch (error) {
      say("bad", `${failure}: ${error.message}. Try again.`);
    }
    queue.setAttribute("aria-busy", busy = false);
  }

  const label = (word) => exclusively("Not saved", async () => {
    const card = waiting[0];
    if (word === "hallucinated") mark();
    if (word === "sound" && card.spans.length) return say("warn", "Words are marked as false. Clear them with Esc to call the answer sound.");
    const body = { sound: { hallucinated: false }, hallucinated: { hallucinated: true, spans: card.spans }, skipped: { skip: true } }[word];
    const { time } = await post(card, { ...body, sample: queue.dataset.sample });
    done.push({ card: waiting.shift(), time });
    // A skipped answer may be labelled later, so its finding stays hidden.
    if (word === "skipped") say("neutral", "The previous answer now waits under Skipped.");
    else say("neutral", `The previous answer is saved as ${word}. `, one("template", card.element).content.cloneNode(true));
    if (waiting.length < 3) refill();
    show();
    if (queue.getBoundingClientRect().top < 0) queue.scrollIntoView();
  });

  const undo = () => exclusively("Not undone", async () => {
    const { card, time } = done.at(-1);
    await post(card, { undo: time });
    done.pop();
    waiting.unshift(card);
    say("neutral", "Undone. Here is that answer again.");
    show();
  });

  // The server counts code points, and the browser UTF-16 units.
  const answer = () => one("#queue-card .answer");

  function paint(card) {
    let at = 0;
    const text = (end) => card.points.slice(at, at = end).join("");
    answer().replaceChildren(...card.spans.flatMap((span) => [
      text(span.start), Object.assign(document.createElement("mark"), { className: "contradicted", textContent: text(span.end) }),
    ]), text(card.points.length));
  }

  // selected is the part of the selection that lies in the answer, in UTF-16 units, or null.
  function selected() {
    const selection = getSelection(), box = answer();
    if (!box || selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(box)) return null;
    const offset = (node, at) => {
      const before = new Range();
      before.selectNodeContents(box);
      const side = before.comparePoint(node, at);
      if (side === 0) before.setEnd(node, at);
      return side < 0 ? 0 : before.toString().length;
    };
    const range = selection.getRangeAt(0);
    return [offset(range.startContainer, range.startOffset), offset(range.endContainer, range.endOffset)];
  }

  function select(start, end) {
    const place = (at) => {
      const nodes = document.createTreeWalker(answer(), NodeFilter.SHOW_TEXT);
      while (nodes.nextNode() && at > nodes.currentNode.length) at -= nodes.currentNode.length;
      return [nodes.currentNode, at];
    };
    getSelection().setBaseAndExtent(...place(start), ...place(end));
  }

  function mark() {
    const units = selected(), card = waiting[0];
    if (!units) return false;
    const text = answer().textContent, span = { start: [...text.slice(0, units[0])].length, end: [...text.slice(0, units[1])].length };
    while (span.start < span.end && /\s/.test(card.points[span.start])) span.start++;
    while (span.start < span.end && /\s/.test(card.points[span.end - 1])) span.end--;
    if (span.start === span.end) return false;
    const touches = (other) => other.start <= span.end && span.start <= other.end, joined = [span, ...card.spans.filter(touches)];
    const whole = { start: Math.min(...joined.map((s) => s.start)), end: Math.max(...joined.map((s) => s.end)) };
    card.spans = [whole, ...card.spans.filter((other) => !touches(other))].sort((a, b) => a.start - b.start);
    card.cursor = units;
    getSelection().removeAllRanges();
    paint(card);
    return true;
  }

  // An arrow key selects the next or the previous word. With Shift, it moves only the selection's end.
  function stepWord(forward, extend) {
    const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(answer().textContent)]
      .filter((word) => word.isWordLike).map((word) => [word.index, word.index + word.segment.length]);
    const now = selected(), [start, end] = now ?? waiting[0].cursor ?? [Infinity, 0];
    if (extend && now) {
      const word = forward ? words.find((w) => w[1] > end) : words.findLast((w) => w[1] < end && w[1] > start);
      if (word) select(start, word[1]);
      return;
    }
    const word = forward ? words.find((w) => w[0] >= end) : words.findLast((w) => w[1] <= start);
    if (word) select(...word);
  }

  // Before the frame's shortcuts, so that a key that is held down labels one answer.
  addEventListener("keydown", (event) => {
    if (!queue?.isConnected || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input:not([type=range]), select, textarea, dialog")) return;
    if (event.repeat && ["s", "h", "n", "u"].includes(event.key)) return event.stopPropagation();
    if (!answer() || event.target.matches("input")) return;
    if (event.key === "ArrowRight" || event.key === "ArrowLeft") {
      event.preventDefault();
      stepWord(event.key === "ArrowRight", event.shiftKey);
    } else if (event.key === "Escape" && !busy && !one(".menu[open]")) {
      Object.assign(waiting[0], { spans: [], cursor: null });
      paint(waiting[0]);
    }
  }, true);

  function start() {
    [waiting, done, met] = [[], [], new Set()];
    for (const button of queue.querySelectorAll("[data-say]")) button.addEventListener("click", () => label(button.dataset.say));
    one("#undo").addEventListener("click", undo);
    one("#mark").addEventListener("click", () => busy || mark() || say("neutral", "Select the false words first, with the mouse or the arrow keys."));
    for (const button of queue.querySelectorAll(".again")) button.addEventListener("click", () => { refill(); show(); });
    refill();
    show();
  }

  // The server has worked out and worded every step.
  function slide() {
    const slider = one("#threshold"), panel = one("[data-steps]");
    if (!slider) return;
    const step = JSON.parse(panel.dataset.steps).find((s) => s.threshold === Number(slider.value).toFixed(2));
    for (const field of panel.querySelectorAll("[data-step]")) field.textContent = step[field.dataset.step];
    for (const end of ["x1", "x2"]) one("#threshold-line").setAttribute(end, slider.value * 100);
    slider.setAttribute("aria-valuetext", `${step.threshold}: precision ${step.precision}, recall ${step.recall}, flagged ${step.flagged}`);
  }

  function update() {
    const section = one("#queue");
    if (section && section !== queue) queue = section, start();
    slide();
  }
  document.addEventListener("input", slide);
  document.addEventListener("plumbline:updated", update);
  update();
})();
