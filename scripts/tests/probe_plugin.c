// A plugin that lets a test watch and steer the points of a sweep. FOLDER and VERSION are defined
// when it is compiled. Each run appends its seed and process id to FOLDER/started, and then obeys a
// file FOLDER/ORDER-SEED if there is one.

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char built_for[] = "This was built for ssdtlm " VERSION;
const int edition = EDITION;
char* volatile ballast;

static int ordered(const char* order, int seed) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s-%d", FOLDER, order, seed);
  return access(path, F_OK) == 0;
}

static int seed_in(const char* path) {
  static char text[65536];
  FILE* file = fopen(path, "r");
  if (file == NULL || fread(text, 1, sizeof text - 1, file) == 0) abort();
  fclose(file);
  const char* key = strstr(text, "\"seed\":");
  return key == NULL ? 1 : atoi(key + strlen("\"seed\":"));
}

__attribute__((constructor)) static void begin(int count, char** words) {
  if (count < 3 || strcmp(words[1], "run") != 0 || strncmp(words[2], "--config=", 9) != 0) return;
  const int seed = seed_in(words[2] + 9);
  FILE* log = fopen(FOLDER "/started", "a");
  fprintf(log, "%d %d\n", seed, getpid());
  fclose(log);

  if (ordered("grow", seed)) ballast = memset(malloc(150 << 20), 1, 150 << 20);
  while (ordered("wait", seed)) usleep(10000);
  if (ordered("crash", seed)) raise(SIGUSR1);
  if (ordered("fault", seed)) {
    fputs("ssdtlm: error: a planted fault\n", stderr);
    _exit(3);
  }
}
