/* Running Assimp. It reads through us, so that a pipe works and only regular files are opened.
 * It trusts its input, so its memory is bounded and its crashes become errors. */
#include "base/fail.h"
#include "base/path.h"
#include "io/assimp.h"
#include "io/input.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <dlfcn.h>
#include <signal.h>
#include <strings.h>
#include <sys/resource.h>
#include <unistd.h>

#define EACH_FUNCTION(f)                                                   \
    f(aiImportFileExWithProperties) f(aiReleaseImport) f(aiGetErrorString) \
        f(aiCreatePropertyStore) f(aiReleasePropertyStore) f(aiSetImportPropertyInteger)
#define DECLARE(name) __typeof__(name) *(name);
static struct {
    EACH_FUNCTION(DECLARE)
} assimp;

/* Structures differ between versions, so it must be the library whose headers we were built with:
 * the development link if it is there, else the name for those headers. */
static void load_library(const char *name)
{
#ifdef AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION
    static const char *const names[] = { "libassimp.so", "libassimp.so.6", "libassimp.so.5" };
#else
    static const char *const names[] = { "libassimp.so.5", "libassimp.so" };
#endif
    void *library = NULL;
    for (int i = 0; !library && i < COUNT(names); i++)
        library = dlopen(names[i], RTLD_LAZY);
#define FIND(function)                                                         \
    if (!library || !(*(void **)&assimp.function = dlsym(library, #function))) \
        fail_at(name, 0, "this format needs Assimp (install libassimp-dev): %s", dlerror());
    EACH_FUNCTION(FIND)
}

static struct {
    const struct document *file;
    char *alias; /* the name that Assimp knows the file by */
    struct rlimit usual_memory, memory;
} current;

/* Compressed meshes grow a few hundred times on their way into Assimp's structures. */
static void allow_memory(size_t bytes)
{
    current.memory.rlim_cur = MIN(current.memory.rlim_cur + bytes, current.usual_memory.rlim_cur);
    setrlimit(RLIMIT_AS, &current.memory);
}

static void bound_memory(void)
{
    char text[64] = "";
    FILE *status = fopen("/proc/self/statm", "r");
    getrlimit(RLIMIT_AS, &current.usual_memory);
    current.memory = current.usual_memory;
    if (status && fgets(text, sizeof text, status)) {
        current.memory.rlim_cur = strtoull(text, NULL, 10) * (size_t)getpagesize();
        allow_memory((size_t)1 << 30);
    }
    if (status)
        fclose(status);
}

struct open_file {
    struct aiFile calls; /* first, so that Assimp's pointer is ours */
    struct input *in;    /* NULL for the model itself */
    char *path;
    const char *bytes;
    size_t size, at;
};

static size_t read_file(struct aiFile *handle, char *to, size_t size, size_t count)
{
    struct open_file *file = (struct open_file *)handle;
    count = size ? MIN(count, (file->size - file->at) / size) : 0;
    if (count)
        memcpy(to, file->bytes + file->at, size * count);
    file->at += size * count;
    return count;
}

static size_t tell_file(struct aiFile *handle)
{
    return ((struct open_file *)handle)->at;
}

static size_t size_of_file(struct aiFile *handle)
{
    return ((struct open_file *)handle)->size;
}

static enum aiReturn seek_file(struct aiFile *handle, size_t offset, enum aiOrigin origin)
{
    struct open_file *file = (struct open_file *)handle;
    offset += origin == aiOrigin_SET ? 0 : origin == aiOrigin_CUR ? file->at : file->size;
    file->at = MIN(offset, file->size);
    return offset <= file->size ? aiReturn_SUCCESS : aiReturn_FAILURE;
}

static struct aiFile *open_file(struct aiFileIO *io, const char *name, const char *mode)
{
    (void)io;
    bool is_model = strcmp(name, current.alias) == 0;
    char *path = is_model ? NULL : find_file(name);
    if (*mode != 'r' || (!is_model && !path)) {
        free(path);
        return NULL;
    }
    struct open_file *file = xmalloc(sizeof *file);
    *file = (struct open_file){ .calls = { .ReadProc = read_file,
                                           .TellProc = tell_file,
                                           .FileSizeProc = size_of_file,
                                           .SeekProc = seek_file },
                                .in = path ? input_open(path) : NULL,
                                .path = path,
                                .bytes = current.file->begin,
                                .size = (size_t)(current.file->end - current.file->begin) };
    allow_memory(500 * (path ? (size_t)MAX(file->in->size, 0) : file->size));
    if (path)
        file->bytes = input_rest(file->in, &file->size);
    return &file->calls;
}

static void close_file(struct aiFileIO *io, struct aiFile *handle)
{
    (void)io;
    struct open_file *file = (struct open_file *)handle;
    if (file && file->in)
        input_close(file->in);
    if (file)
        free(file->path);
    free(file);
}

/* Failing takes no heap memory, which may be spoiled by now. */
static void report_crash(int number)
{
    (void)number;
    fail_at(current.file->name, 0, "the file is damaged: Assimp crashed on it");
}

static const struct aiScene *import_guarded(struct aiPropertyStore *settings)
{
    static const int crashes[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL };
    static char spare_stack[1 << 17];
    struct sigaction usual[COUNT(crashes)];
    stack_t usual_stack;
    sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof spare_stack }, &usual_stack);
    for (int i = 0; i < COUNT(crashes); i++)
        sigaction(crashes[i],
                  &(struct sigaction){ .sa_handler = report_crash, .sa_flags = SA_ONSTACK },
                  &usual[i]);
    bound_memory();
    const struct aiScene *scene = assimp.aiImportFileExWithProperties(
        current.alias,
        aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_GenUVCoords,
        &(struct aiFileIO){ .OpenProc = open_file, .CloseProc = close_file }, settings);
    setrlimit(RLIMIT_AS, &current.usual_memory);
    for (int i = 0; i < COUNT(crashes); i++)
        sigaction(crashes[i], &usual[i], NULL);
    sigaltstack(&usual_stack, NULL);
    return scene;
}

const struct aiScene *assimp_load(const struct document *file, const char *format)
{
    load_library(file->name);
    const char *path = file->path ? file->path : "input";
    bool is_named = strcasecmp(path_suffix(path), format) == 0;
    current.file = file;
    current.alias = xprintf("%s%s%s%s", *path == '/' ? "" : "./", path, is_named ? "" : ".",
                            is_named ? "" : format);
    struct aiPropertyStore *settings = assimp.aiCreatePropertyStore();
    assimp.aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    assimp.aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, 0);
    const struct aiScene *scene = import_guarded(settings);
    assimp.aiReleasePropertyStore(settings);
    free(current.alias);
    const char *cause = scene ? NULL : assimp.aiGetErrorString();
    if (cause && strstr(cause, "mNumMeshes is 0"))
        fail_at(file->name, 0, "the file holds no mesh: it has no vertices and no triangles");
    if (cause && strstr(cause, "bad_alloc"))
        cause = "it claims more data than it holds";
    if (cause)
        fail_at(file->name, 0, "cannot be read as %s: %.*s", format, (int)strcspn(cause, "\r\n"),
                cause);
    return scene;
}

void assimp_release(const struct aiScene *scene)
{
    assimp.aiReleaseImport(scene);
}
