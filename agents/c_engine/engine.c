/* An engine for Arena's `json` protocol, which docs/engines.md describes. It plays any game, by
 * choosing a legal move at random: put your own search in `choose`.
 *
 *     cc -O2 -o engine engine.c
 *     arena check 'engine(command=["./engine"])' --game connect_four
 */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where a key's value starts, or NULL. Arena writes no spaces, and puts the keys read here first,
 * so this is enough. An engine that reads the observation will want a JSON library. */
static const char *value_of(const char *line, const char *key) {
    char pattern[32];
    int length = snprintf(pattern, sizeof pattern, "\"%s\":", key);
    const char *found = strstr(line, pattern);
    return found ? found + length : NULL;
}

static int has_type(const char *line, const char *quoted_type) {
    const char *type = value_of(line, "type");
    return type && strncmp(type, quoted_type, strlen(quoted_type)) == 0;
}

/* The character after the JSON string that starts at `string`. */
static const char *after(const char *string) {
    for (string++; *string != '"'; string++)
        if (*string == '\\') string++;
    return string + 1;
}

/* One of the strings in the list `legal`. The seed makes the match repeatable. */
static const char *choose(const char *legal, unsigned long seed) {
    const char *move = legal + 1;
    unsigned long count = 1;
    for (const char *end = after(move); *end == ','; end = after(end + 1)) count++;
    for (unsigned long skip = seed % count; skip > 0; skip--) move = after(move) + 1;
    return move;
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0 && !has_type(line, "\"end\"")) {
        if (has_type(line, "\"start\"")) {
            puts("{\"ready\": true}");
        } else if (has_type(line, "\"act\"")) {
            unsigned long seed = strtoul(value_of(line, "seed"), NULL, 10);
            const char *move = choose(value_of(line, "legal"), seed);
            printf("{\"move\": %.*s}\n", (int)(after(move) - move), move);
        }
        fflush(stdout); /* Or the answer waits in a buffer while the clock runs. */
    }
    free(line);
    return 0;
}
