# What Search finds without SerpAPI. A query must share a word with `topic`. Model-written, with rounded figures.
- topic: Great Pyramid Giza Khufu Cheops
  text: The Great Pyramid of Giza has a height of 137 m today. When it was built it was 146.5 m tall.
- topic: human person people adult man men woman women
  text: The average height of an adult human is about 1.7 m.
- topic: Eiffel Tower
  text: The Eiffel Tower in Paris was completed in 1889. With its antennas it has a height of 330 m.
- topic: Burj Khalifa tallest building skyscraper
  text: The Burj Khalifa in Dubai opened in 2010 as the tallest building in the world. Its height is 828 m.
- topic: Statue Liberty
  text: The Statue of Liberty in New York has a height of 93 m with its pedestal, and 46 m without.
- topic: Everest highest mountain
  text: Mount Everest is the highest mountain above sea level, with a height of 8849 m.
- topic: Nile river
  text: The Nile flows north into the Mediterranean Sea. Its length is about 6650 km.
- topic: Moon lunar
  text: The average distance from the Earth to the Moon is 384400 km.
- topic: Sun astronomical
  text: The average distance from the Earth to the Sun, one astronomical unit, is about 149.6 million km.
- topic: Earth equator circumference
  text: The circumference of the Earth at the equator is 40075 km, and its mean radius is 6371 km.
- topic: light
  text: The speed of light in a vacuum is 299792458 m per second.
- topic: sound
  text: The speed of sound in dry air at 20 degrees Celsius is about 343 m per second.
- topic: marathon
  text: A marathon is run over a distance of 42.195 km.
- topic: blue whale
  text: The blue whale is the largest living animal. It can reach a length of about 30 m.
- topic: foot feet mile inch
  text: One foot is 0.3048 m, one inch is 2.54 cm, and one mile is 1609.344 m.
