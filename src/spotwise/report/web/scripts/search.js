// The search box for genes.
"use strict";

const geneLabel = (genes, gene) => [genes.id[gene], genes.name[gene]].filter(Boolean).join(" ");

function geneLink(genes, gene) {
  const name = genes.name[gene];
  return element(
    "span",
    {},
    link(genes.id[gene] || "(no id)", () => showGene(gene)),
    name && " ",
    name && soft(name),
  );
}

/** Exact matches first, then those that start with the words, then those that hold them. */
function matchingGenes(genes, typed, most) {
  genes.lower ??= [genes.id, genes.name].map((texts) =>
    texts.map((text) => (text ?? "").toLowerCase()),
  );
  const words = typed.toLowerCase();
  const rank = (text) =>
    text === words ? 1 : text.startsWith(words) ? 2 : text.includes(words) ? 3 : 4;
  const ranked = [[], [], [], [], []];
  genes.id.forEach((id, gene) => {
    ranked[
      id === typed ? 0 : Math.min(rank(genes.lower[0][gene]), rank(genes.lower[1][gene]))
    ].push(gene);
  });
  return ranked.slice(0, 4).flat().slice(0, most);
}

function startSearch(input, list) {
  let [matches, active] = [[], 0];

  function choose(gene) {
    list.hidden = true;
    showGene(gene);
  }

  async function update() {
    const genes = await loadGenes();
    const typed = input.value.trim();
    matches = typed ? matchingGenes(genes, typed, 12) : [];
    active = clamp(active, 0, Math.max(matches.length - 1, 0));
    const options = matches.map((gene, place) =>
      element(
        "li",
        { role: "option", ariaSelected: String(place === active), onclick: () => choose(gene) },
        genes.id[gene],
        " ",
        soft(genes.name[gene]),
      ),
    );
    list.replaceChildren(
      ...(options.length ? options : [element("li", {}, soft("No gene has this id or name."))]),
    );
    list.hidden = !typed;
  }

  input.oninput = () => {
    active = 0;
    update();
  };
  input.onkeydown = async ({ key }) => {
    if (!["Enter", "ArrowDown", "ArrowUp"].includes(key)) return;
    active += (key === "ArrowDown") - (key === "ArrowUp");
    await update();
    if (key === "Enter" && matches.length) choose(matches[active]);
  };
  input.onblur = () => (list.hidden = true);
  // A click in the list must not take the focus, which would hide it first.
  list.onmousedown = (event) => event.preventDefault();
}
