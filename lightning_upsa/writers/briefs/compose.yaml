# Model-written.
instruction: >-
  Each list of keywords is made into one short, natural sentence about an everyday scene. The sentence uses every
  keyword, in any form and any order.
question: "Keywords: {text}\nSentence:"
order: "Write a sentence with these words: {text}"
spare: 20
examples:
  - text: fence, paint, man
    answer: A man is painting a fence.
  - text: sign, form, tenant, office
    answer: The tenant signed the form at the office.
  - text: wave, board, fall, surfer, ride
    answer: The surfer rides a wave and falls off his board.
  - text: tuesday, move, interview
    answer: We moved the interview to Tuesday.
  - text: bowl, pour, mix, flour, spoon
    answer: A woman pours flour into a bowl and mixes it with a spoon.
  - text: stage, sing, crowd, front
    answer: A girl sings on the stage in front of a crowd.
  - text: lose, receipt, shop, return
    answer: I lost the receipt, so I could not return it to the shop.
  - text: grass, lie, read, park, magazine
    answer: A boy lies on the grass in the park and reads a magazine.
