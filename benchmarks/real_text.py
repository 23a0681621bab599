"""How many unseen names and numbers a model of English keeps, in 500 generated sentences.

python benchmarks/real_text.py MODEL [dev|test]

The frames and names are model-written. Tune on `dev` only: `test` has frames and names of its own.
"""

import json
import random
import re
import sys
from collections import defaultdict

import nmtlib
from nmtlib.protection.spans import places_of

SENTENCES = 500
_FRAMES = """
{name} is waiting for you outside.
Have you seen {name}?
My name is {name}.
Please give this letter to {name}.
{name} and {name} got married in {year}.
I borrowed {name}'s bicycle yesterday.
We moved from {place} to {place} in {year}.
The train to {place} leaves at {time}.
Thank you, {name}!
{name}, can you close the window?
It costs {amount}.
There are {number} people in this town.
She paid {amount} for {number} books.
Mr. {name} will be back in {number} minutes.
Why didn't {name} tell {name} the truth?
The answer is {decimal}.
Call me on {phone} after {time}.
I was born in {place} and grew up in {place}.
{name} said that she had never been to {place}.
He lives at {number} {name} Street.
Room {number} is on the second floor.
Is {place} bigger than {place}?
Prices rose by {decimal}% last year.
You can find the pictures at {address}.
Write to {address} if you need help.
This is my friend {name} from {place}.
{name} owes me {amount}, and {name} owes me {amount}.
The meeting with Dr. {name} starts at {time}.
In {year}, only {number} students passed the test.
"I don't know," said {name}.
Nobody in {place} remembers {name} anymore.
{name} ran {decimal} kilometers this morning.
Our flight number is {code}.
I invited {name}, {name} and {name} to dinner.
How far is it from here to {place}?
The bridge is {number} meters long and {number} years old.
When {name} came home, {name} was already asleep.
Send {amount} to {address} before Friday.
Turn to page {number}, please.
{name}'s brother works in {place}.
We won {number} to {number}.
Don't forget to thank {name} for the flowers 🙂
The shop in {place} opens at {time} and closes at {time}.
Who is {name}?
Between {year} and {year} he wrote {number} songs.
I think {name} is older than {name}.
The password is {code}.
Welcome to {place}!
My new number is {phone}.
If {name} calls, tell him that I am in {place}.
"""
_PEOPLE = """Priya Oluwaseun Siobhán Dmitri Xiaoling Thandiwe Joaquín Ingeborg Farouk Nguyen Zoë
Kwame Małgorzata Anselm Yevgenia Tariq Björk Chidi Eleftheria Rajesh O'Donnell McAllister Jean-Luc
Wojciech Amara Søren Leilani Quentin Ximena Bartholomew Nkechi Çelik Anne-Sophie Vikram Isolde Uzma
Fletcher Harper Willow Mason"""
_PLACES = """Łódź Ouagadougou Tromsø Guadalajara Wollongong Chattanooga Thessaloniki Mombasa Aarhus
Valparaíso Saskatoon Bhubaneswar Ljubljana Kilkenny Tbilisi Arequipa Oaxaca Galway Izmir Tampere"""


def generate(side: str) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each sentence, with the kind and the text of what was filled in."""
    half = slice(("dev", "test").index(side), None, 2)
    frames, people, places = (
        items[half] for items in (_FRAMES.strip().split("\n"), _PEOPLE.split(), _PLACES.split())
    )
    rng = random.Random(side)
    fillers = {
        "name": lambda: " ".join(rng.sample(people, rng.choice((1, 1, 2)))),
        "place": lambda: rng.choice(places),
        "number": lambda: rng.choice(("{}", "{:,}")).format(int(10 ** rng.uniform(0.4, 6))),
        "year": lambda: str(rng.randint(1700, 2040)),
        "time": lambda: f"{rng.randint(1, 23)}:{rng.randint(0, 59):02}",
        "decimal": lambda: f"{rng.uniform(0, 99):.{rng.randint(1, 3)}f}",
        "amount": lambda: f"{rng.choice('$€£')}{rng.uniform(1, 9000):,.{rng.choice((0, 2))}f}",
        "phone": lambda: f"0{rng.randint(10, 999)} {rng.randint(10**5, 10**7)}",
        "code": lambda: f"{''.join(rng.choices('ABHKLQXZ', k=2))}{rng.randint(10, 9999)}",
        "address": lambda: rng.choice(("https://example.org/A{}", "user{}@example.org")).format(
            rng.randint(1, 999)
        ),
    }
    sentences = []
    for number in range(SENTENCES):
        frame = frames[number % len(frames)]
        filled = [(kind, fillers[kind]()) for kind in re.findall(r"{(\w+)}", frame)]
        text = re.sub(r"{\w+}", "{}", frame).format(*(value for _, value in filled))
        sentences.append((text, filled))
    return sentences


def measure(model: str | None, side: str) -> dict[str, dict[str, float]]:
    """`kept` is the share that stands in the translation, letter for letter. `placed` leaves out
    those that the model lost, which are kept only by being put at the end."""
    sentences = generate(side)
    translations = nmtlib.load(model).translate_in_detail([text for text, _ in sentences])
    groups = {"name": "names", "place": "names", "address": "addresses"}
    kept = defaultdict(list)
    for (_, filled), translation in zip(sentences, translations, strict=True):
        for kind, value in filled:
            found = bool(places_of(value, translation.text))
            lost = any(span in value or value in span for span in translation.unplaced)
            kept[groups.get(kind, "numbers")].append((found, found and not lost))
    return {
        group: {
            "count": len(rows),
            "kept": round(sum(found for found, _ in rows) / len(rows), 4),
            "placed": round(sum(placed for _, placed in rows) / len(rows), 4),
        }
        for group, rows in sorted(kept.items())
    }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], sys.argv[2] if sys.argv[2:] else "dev"), indent=1))
