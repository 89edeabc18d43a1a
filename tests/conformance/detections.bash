# A table of scored boxes.
awk 'BEGIN { print "image x y width height label score"
    for (i = 0; i < 90; i++) print i % 7, i * 37 % 101, i * i % 53, 20 + i, 40, "class" i % 3, i % 10 / 10 }'
