# Model-written. The note lists the hard words.
instruction: >-
  An editor copies each text, but swaps its hard words for short, common ones with the same meaning, and splits long
  sentences. Every name, number, date and detail stays, in the same order, and nothing is added.
question: "Original: {text}\nHard words: {note}\nEdited:"
order: "Rewrite this in simpler words: {text}"
spare: 14
examples:
  - text: The bridge, which was constructed in 1874 by the engineer Tomas Varga, is considered one of the principal landmarks of the region.
    note: constructed, considered, principal, landmarks
    answer: The bridge was built in 1874 by the engineer Tomas Varga. It is seen as one of the main sights of the region.
  - text: Customers wishing to obtain a refund are required to return the merchandise within a period of 10 days, provided that the receipt has been retained.
    note: obtain, required, merchandise, provided, retained
    answer: Customers who want to get a refund must return the goods within 10 days, as long as they have kept the receipt.
  - text: The species inhabits coastal wetlands in eastern Brazil and feeds predominantly on crabs, although it occasionally consumes fish.
    note: inhabits, predominantly, occasionally, consumes
    answer: The species lives in coastal wetlands in eastern Brazil. It feeds mostly on crabs, but it sometimes eats fish.
  - text: Access to the roof of 4 Quay Street is not permitted prior to 7 April unless authorisation has been obtained from Hale Estates, and contravention may incur a penalty not exceeding £60.
    note: permitted, prior, authorisation, obtained, contravention, incur, exceeding
    answer: Access to the roof of 4 Quay Street is not allowed before 7 April unless Hale Estates has agreed. Breaking this rule may lead to a fine of up to £60.
  - text: Following his retirement from athletics, he relocated to Lyon, where he subsequently established a company specialising in maps.
    note: retirement, relocated, subsequently, established, specialising
    answer: After he retired from athletics, he moved to Lyon. There he later set up a company that focused on maps.
  - text: In the event that the 2% ointment causes irritation of the skin, application should be discontinued immediately and a pharmacist consulted no later than 24 hours thereafter.
    note: event, irritation, application, discontinued, immediately, consulted, thereafter
    answer: If the 2% ointment makes the skin sore, stop using it at once. Talk to a pharmacist within 24 hours.
  - text: Notwithstanding the above, the club accepts no responsibility for valuables deposited in the lockers, except where the loss is attributable to its personnel.
    note: notwithstanding, responsibility, valuables, deposited, attributable, personnel
    answer: Even so, the club takes no blame for items left in the lockers, except where the loss is caused by its staff.
  - text: Enquiries concerning the tender must be submitted in writing to the clerk, who will endeavour to respond expeditiously.
    note: enquiries, concerning, submitted, endeavour, respond, expeditiously
    answer: Questions about the tender must be sent in writing to the clerk. The clerk will try to reply quickly.
