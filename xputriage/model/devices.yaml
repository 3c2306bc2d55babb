# The names under which a card turns up. `names` mean the whole family, and `models` one product.
# A driver prints the PCI id of a card that it cannot name; the ids are compute-runtime's.
nvidia:
  names: nvidia|geforce|cuda
  models: '[abhv][12]00|l40?s?|t4|rtx ?\d{4}'
cpu:
  names: cpu|xeon|epyc|ryzen|processor
alchemist:
  names: dg2|alchemist
  models: a[3-7][1-8]0[mea]?|pro a[3-6]0m?|flex ?1[47]0v?
  ids: 4f8.|56[9a-c].
  cards: {a770: 56a0, a750: 56a1, a580: 56a2, a380: 56a5, a310: 56a6, a770m: "5690",
          pro a60: 56b3, flex 170: 56c0, flex 140: 56c1, flex 170v: 56c2}
ponte-vecchio:
  names: pvc|ponte vecchio|max
  models: max ?1[1-5][05]0(?:c|vg)?
  ids: 0bd.|0b69|0b6e
  cards: {max 1550: "0bd[56]", max 1350: "0bd[78]", max 1100: "0bd[9ab]", max 1450: "0b69"}
battlemage:
  names: bmg|battlemage
  models: (?:pro )?b(?:5[5-8]0|[5-7][05])
  ids: e2[0-2].
  cards: {b580: "e20[9b]", b570: e20c, b60: e211, b50: e212, b65: e222, b70: e223}
meteor-lake:
  names: mtl|meteor lake
  ids: 7d(?:4[05]|55|d5)
arrow-lake:
  names: arl|arrow lake
  models: 1[34]0t
  ids: 7d(?:41|51|67|d1)
lunar-lake:
  names: lnl|lunar lake
  models: 1[34]0v
  ids: 64[2ab]0
panther-lake:
  names: ptl|panther lake
  models: b3[79]0
  ids: b0[89ab].
  cards: {b390: "b08[02]", b370: "b08[13]"}
