/* Turns MPI_Pcontrol(1, "name") and MPI_Pcontrol(-1, "name") into the entry into and the exit from a region, for
 * Score-P and EZTrace 2, neither of which records those calls. docs/otf2.md says how to link it into a C or C++
 * program. Every call with level 1 or -1 must pass a name, and come from the main thread. Other levels do nothing. */
#include <mpi.h>
#include <stdarg.h>

#ifdef SCOREP_USER_ENABLE /* which scorep --user defines */
#include <scorep/SCOREP_User.h>

static void mark(int enter, const char *name) {
  if (enter) {
    SCOREP_USER_REGION_BY_NAME_BEGIN(name, SCOREP_USER_REGION_TYPE_COMMON)
  } else {
    SCOREP_USER_REGION_BY_NAME_END(name)
  }
}

#else
#include <eztrace-lib/eztrace.h>

static void mark(int enter, const char *name) {
  static struct region {
    char *name;
    int id;
  } *regions;
  static int count;
  if (!EZTRACE_SAFE) return; /* nothing is being recorded */
  int i = 0;
  while (i < count && strcmp(regions[i].name, name) != 0) i++;
  if (i == count) {
    regions = (struct region *)realloc(regions, ++count * sizeof *regions);
    if (regions == NULL) abort();
    regions[i].name = strdup(name);
    regions[i].id = ezt_otf2_register_function(name);
  }
  (enter ? OTF2_EvtWriter_Enter : OTF2_EvtWriter_Leave)(evt_writer, NULL, ezt_get_timestamp(), regions[i].id);
}
#endif

int MPI_Pcontrol(const int level, ...) {
  if (level == 1 || level == -1) {
    va_list arguments;
    va_start(arguments, level);
    mark(level == 1, va_arg(arguments, const char *));
    va_end(arguments);
  }
  return MPI_SUCCESS;
}
