# Model-written. The critic is calibrated for these very words.
instruction: >-
  Each message is said again by someone else, who wants the same thing but uses other words, in natural and
  correct English.
  Names, numbers and the words after "Keep" stay exactly as they are.
question: "{note}Original: {text}\nReworded:"
order: "Paraphrase this sentence: {text}"
examples:
  - text: How do I put my new place on the account?
    note: "Topic: change address\n"
    answer: I moved, and need to change the address in my profile.
  - text: get us in at the golden heron on friday
    note: "Topic: reserve table\nKeep: the golden heron; friday\n"
    answer: i'd like to reserve a table for friday at the golden heron
  - text: Its been a week and my parcel still not come
    note: "Topic: late delivery\n"
    answer: Why is the delivery of my package a week late?
  - text: sure thing
    note: "Topic: agree\n"
    answer: yes, of course
  - text: The old mill was destroyed by a fire in 1911.
    answer: In 1911, the old mill burned down.
  - text: I can't get in, it says my details are wrong. What now?
    note: "Topic: login problem\n"
    answer: What should I do if my login is not accepted?
  - text: will it be windy in port ansel at 4 pm
    note: "Topic: ask forecast\nKeep: windy; port ansel; 4 pm\n"
    answer: does the forecast say windy for 4 pm in port ansel
  - text: stick paper lanterns in my slow burn n chill mix
    note: "Topic: save track\nKeep: paper lanterns; my; slow burn n chill\n"
    answer: can you save paper lanterns to my slow burn n chill collection
  - text: Do you takes anything of if I send shoes back?
    note: "Topic: return cost\n"
    answer: How much does it cost to return the shoes?
  - text: Coupon not accepted
    note: "Topic: coupon not accepted\n"
    answer: Why was my coupon not accepted?
