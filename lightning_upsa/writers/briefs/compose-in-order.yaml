# Model-written.
instruction: >-
  Each list of keywords is made into one short, natural sentence. The sentence uses every keyword exactly as it is
  written, and in the order of the list.
question: "Keywords: {text}\nSentence:"
order: "Write a sentence with these words in this order: {text}"
spare: 20
examples:
  - text: fence, paint, man
    answer: The fence needed paint, so we hired a man.
  - text: sign, form, tenant, office
    answer: Please sign the form and give it to the tenant in the office.
  - text: tuesday, move, interview
    answer: On Tuesday we will move the interview.
  - text: girl, sing, stage, crowd
    answer: The girl will sing on the stage for a large crowd.
  - text: receipt, lose, shop
    answer: The receipt is easy to lose once you leave the shop.
  - text: read, magazine, park
    answer: I like to read a magazine in the park.
