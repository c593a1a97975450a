# Model-written.
instruction: >-
  Each text is rewritten in plain English, with short common words and short sentences. The plain version keeps every
  fact, name, number, date, condition and negation, and adds nothing.
question: "Original: {text}\nPlain English:"
order: "Rewrite this in simpler words: {text}"
spare: 14
examples:
  - text: The bridge, which was constructed in 1874 by the engineer Tomas Varga, is considered one of the principal landmarks of the region.
    answer: The engineer Tomas Varga built the bridge in 1874. It is seen as one of the main sights of the area.
  - text: Customers wishing to obtain a refund are required to return the merchandise within a period of 10 days, provided that the packaging has not been damaged.
    answer: To get a refund, you must return the goods within 10 days. You can only do this if the packaging is not damaged.
  - text: The species inhabits coastal wetlands and feeds predominantly on crabs, although it occasionally consumes fish.
    answer: The species lives in coastal wetlands. It mostly eats crabs, but it sometimes eats fish.
  - text: Access to the roof is not permitted at any time prior to 7 April unless authorisation has been obtained from Hale Estates, and contravention may incur a penalty not exceeding £60.
    answer: You may not go on the roof before 7 April unless Hale Estates allows it. If you break this rule, you may be fined up to £60.
  - text: Following his retirement from athletics, he relocated to Lyon, where he subsequently established a publishing company.
    answer: After he retired from athletics, he moved to Lyon. There he later started a publishing company.
  - text: In the event that the ointment causes irritation, application should be discontinued immediately and a pharmacist consulted no later than 24 hours thereafter.
    answer: If the ointment makes your skin sore, stop using it at once. Talk to a pharmacist within 24 hours.
  - text: The album received numerous favourable reviews.
    answer: The album got many good reviews.
