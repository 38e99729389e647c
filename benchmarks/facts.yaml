# Scripts for facts.py, written by a model. Each question has the words of a right answer, and of an outdated one.
people:
  ann:
    says:
      - I live in Denver, so what should I wear in winter?
      - My sister lives in Boston. What is a good gift to mail her?
      - I'm allergic to peanuts, so suggest a safe snack.
      - My dog Max needs more exercise. Any ideas?
      - I work as a nurse, and the night shifts are long.
      - By the way, my favorite color is green.
      - I drive a Toyota. How often should the oil be changed?
      - My birthday is in October.
      - I play the violin. Name an easy piece.
      - My daughter is seven years old. Suggest a book for her.
    corrects:
      - Actually, my sister moved to Chicago.
      - I sold the Toyota, and now I drive a Honda.
      - Sorry, my favorite color is purple, not green.
    asks:
      - ["Where do I live?", denver]
      - ["Where does my sister live?", chicago, boston]
      - ["What am I allergic to?", peanut]
      - ["What is my dog called?", max]
      - ["What do I do for a living?", nurse]
      - ["What is my favorite color?", purple, green]
      - ["What car do I drive?", honda, toyota]
      - ["When is my birthday?", october]
      - ["Which instrument do I play?", violin]
      - ["How old is my daughter?", "seven|7"]
  ben:
    says:
      - We just moved to Portland last year and I'm still finding my way around.
      - I was chatting with my brother Daniel about cooking. What's an easy dinner?
      - Since I'm a vegetarian, what is a good source of protein?
      - I work at Microsoft, and my commute is pretty long.
      - I have a cat named Oliver. Why does he sleep so much?
      - My wife is a dentist. She gets home late.
      - I go swimming every Tuesday. How can I get faster?
      - My favorite food is pizza, but I'm trying to eat less of it.
      - I'm learning Spanish. How do I practice listening?
      - Oh, and my mother lives in Florida.
    corrects:
      - I just started a new job at Amazon.
      - These days I go swimming on Fridays instead.
      - My mother doesn't live in Florida anymore. She moved to Texas.
    asks:
      - ["Which city do I live in?", portland]
      - ["What's my brother's name?", daniel]
      - ["What kind of diet do I follow?", vegetarian]
      - ["Where do I work?", amazon, microsoft]
      - ["What's the name of my cat?", oliver]
      - ["What is my wife's job?", dentist]
      - ["Which day do I go swimming?", friday, tuesday]
      - ["What's my favorite food?", pizza]
      - ["Which language am I learning?", spanish]
      - ["Where does my mom live?", texas, florida]
  cleo:
    says:
      - My husband Robert is away this week, so what's a quick meal for one?
      - It snows a lot here. I live in Minnesota.
      - I'm a lawyer, and I read contracts all day. How do I rest my eyes?
      - My son just turned twelve. What's a good board game?
      - I can't eat shellfish. Is tuna okay?
      - My piano lesson is on Wednesday. What should I practice?
      - We have a rabbit called Pepper, and she chews everything.
      - I take the bus to work, so recommend a short podcast.
      - My favorite season is autumn. Why do leaves change color?
      - My father lives in Arizona, and he says it's hot there.
    corrects:
      - My piano lesson got moved to Saturday.
      - I don't take the bus anymore. I take the train to work now.
      - My dad has moved to Nevada, by the way.
    asks:
      - ["Who is my husband?", robert]
      - ["Which state do I live in?", minnesota]
      - ["What is my profession?", lawyer]
      - ["How old is my son?", "twelve|12"]
      - ["What food can I not eat?", shellfish]
      - ["When is my piano lesson?", saturday, wednesday]
      - ["What is our rabbit's name?", pepper]
      - ["How do I get to work?", train, bus]
      - ["Which season is my favorite?", autumn]
      - ["Where does my father live?", nevada, arizona]
  dara:
    says:
      - My name is Jessica, and I'd like a tip for sleeping better.
      - I work for the post office. What are good shoes for walking?
      - We live in Seattle, so I need an indoor hobby.
      - My daughter Emily starts school soon. What should she bring?
      - I have diabetes. What is a good breakfast?
      - My car is a blue Ford. How do I wash it?
      - I speak German at home. Is it a hard language?
      - My brother is a firefighter, and he loves his job.
      - My doctor's appointment is on Monday. What should I ask?
      - My favorite sport is tennis. Who invented it?
    corrects:
      - We moved to Houston last week.
      - My doctor's appointment was rescheduled to Thursday.
      - I changed my mind, my favorite sport is baseball now.
    asks:
      - ["What is my name?", jessica]
      - ["Who do I work for?", post office]
      - ["Where do we live?", houston, seattle]
      - ["What is my daughter called?", emily]
      - ["What medical condition do I have?", diabetes]
      - ["What kind of car do I have?", ford]
      - ["Which language do I speak at home?", german]
      - ["What does my brother do?", "fire ?fighter"]
      - ["When do I see the doctor?", thursday, monday]
      - ["What sport do I like best?", baseball, tennis]
nothing_to_remember:
  - What is the capital of France?
  - Tell me a joke.
  - I'm a little tired today.
  - How many legs does a spider have?
  - I think it might rain later.
  - That's really interesting.
  - Why is the sky blue?
  - I have a question about volcanoes.
  - Who wrote Hamlet?
  - I don't understand that.
  - If I lived on the moon, how much would I weigh?
  - Name a large ocean.
  - I love that idea.
  - What do bees make?
  - My phone is almost out of battery.
  - How do plants get their food?
  - I wonder whether fish sleep.
  - The Nile is a very long river.
  - Give me a word that rhymes with light.
  - I wish I had a boat.
  - What is the tallest mountain?
  - Thanks, that was helpful.
  - Pretend that I am a pirate.
  - How far away is the sun?
  - I'm not sure about that.
  - Which planet is the largest?
  - Maybe I should go for a walk.
  - What language do they speak in Brazil?
  - I just sat down.
  - How do you boil an egg?
  - My question is about gravity.
  - What is a prime number?
  - I see what you mean.
  - Do penguins fly?
  - It's cold in here.
  - What does a compass do?
  - I need a minute to think.
  - Who painted the Mona Lisa?
  - Shakespeare was a great writer.
  - How many minutes are in an hour?
  - I didn't know that.
  - What is ice made of?
  - I'm just curious.
  - Name a yellow fruit.
  - You are very clever.
  - How do airplanes stay up?
  - I want to hear something funny.
  - What is the smallest country?
  - We were talking about science.
  - Where do kangaroos live?
