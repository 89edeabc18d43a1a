#include "gl/context.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/threads.h"

#include <dlfcn.h>
#include <epoxy/egl.h>
#include <pthread.h>

enum { MAX_DEVICES = 64 };

const char *const gl_device_columns[] = { "device", "kind", "renderer", "version", NULL };

struct device {
    void *handle;
    EGLenum platform;
    bool is_software;
};

static EGLDisplay display;
static EGLContext context;
static int largest_side;
static bool is_software;
static pthread_mutex_t in_use = PTHREAD_MUTEX_INITIALIZER;

/* epoxy would abort without libEGL. The variables keep Mesa quiet, and to our number of threads. */
static void load_egl(void)
{
    if (!dlopen("libEGL.so.1", RTLD_LAZY))
        fail("OpenGL is not installed; Debian has it in libegl1, libegl-mesa0 and libgl1-mesa-dri");
    char threads[16];
    snprintf(threads, sizeof threads, "%d", thread_count() > 1 ? thread_count() : 0);
    setenv("LP_NUM_THREADS", threads, false);
    setenv("EGL_LOG_LEVEL", "fatal", false);
}

static int find_devices(struct device devices[MAX_DEVICES])
{
    EGLDeviceEXT handles[MAX_DEVICES];
    EGLint found = 0;
    int count = 0;
    load_egl();
    if (epoxy_has_egl_extension(EGL_NO_DISPLAY, "EGL_EXT_platform_device"))
        eglQueryDevicesEXT(MAX_DEVICES, handles, &found);
    for (int software = 0; software < 2; software++) {
        for (int i = 0; i < found; i++) {
            const char *extensions = eglQueryDeviceStringEXT(handles[i], EGL_EXTENSIONS);
            if (software == (extensions && strstr(extensions, "EGL_MESA_device_software")))
                devices[count++] = (struct device){ handles[i], EGL_PLATFORM_DEVICE_EXT, software };
        }
    }
    if (!count && epoxy_has_egl_extension(EGL_NO_DISPLAY, "EGL_MESA_platform_surfaceless"))
        devices[count++] = (struct device){ NULL, EGL_PLATFORM_SURFACELESS_MESA, true };
    return count;
}

/* The compatibility profile, where there is one, also runs shaders in older GLSL. */
static bool try_device(const struct device *device)
{
    static const EGLint wanted[] = { EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                                     EGL_OPENGL_BIT, EGL_NONE };
    static const EGLint profiles[] = { EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT,
                                       EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT };
    EGLConfig config;
    EGLint configs = 0;
    display = eglGetPlatformDisplayEXT(device->platform, device->handle, NULL);
    context = EGL_NO_CONTEXT;
    if (display == EGL_NO_DISPLAY || !eglInitialize(display, NULL, NULL))
        return false;
    if (eglBindAPI(EGL_OPENGL_API))
        eglChooseConfig(display, wanted, &config, 1, &configs);
    for (int i = 0; configs && i < COUNT(profiles) && context == EGL_NO_CONTEXT; i++)
        context =
            eglCreateContext(display, config, EGL_NO_CONTEXT,
                             (EGLint[]){ EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 5,
                                         EGL_CONTEXT_OPENGL_PROFILE_MASK, profiles[i], EGL_NONE });
    if (context != EGL_NO_CONTEXT &&
        eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        return true;
    gl_close();
    return false;
}

void gl_open(int device)
{
    struct device devices[MAX_DEVICES];
    int count = find_devices(devices);
    if (device >= count)
        fail_usage("there is no --device %d; see --list-devices", device);
    for (int i = MAX(device, 0); i < (device < 0 ? count : device + 1); i++) {
        if (!try_device(&devices[i]))
            continue;
        if (device < 0 && devices[i].is_software && !devices[0].is_software)
            warning("no GPU gives OpenGL 4.5 here, so Mesa's software is used; see --list-devices");
        is_software = devices[i].is_software;
        glGetIntegerv(GL_MAX_TEXTURE_SIZE, &largest_side);
        glPixelStorei(GL_PACK_ALIGNMENT, 1);
        glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
        pthread_mutex_lock(&in_use);
        return;
    }
    fail("%s OpenGL 4.5; Debian's libegl-mesa0 and libgl1-mesa-dri give it without a GPU",
         device < 0 ? "no device gives" : "that device does not give");
}

void gl_close(void)
{
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    if (context != EGL_NO_CONTEXT)
        eglDestroyContext(display, context);
    eglTerminate(display);
}

void gl_list_devices(struct table_writer *table)
{
    struct device devices[MAX_DEVICES];
    int count = find_devices(devices);
    for (int i = 0; i < count; i++) {
        bool works = try_device(&devices[i]);
        table_put_integer(table, i);
        table_put_text(table, devices[i].is_software ? "software" : "gpu");
        table_put_text(table, works ? (const char *)glGetString(GL_RENDERER) : "unusable");
        table_put_text(table, works ? (const char *)glGetString(GL_VERSION) : "none");
        if (works)
            gl_close();
    }
}

void gl_acquire(void)
{
    pthread_mutex_lock(&in_use);
    eglBindAPI(EGL_OPENGL_API);
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

void gl_release(void)
{
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    pthread_mutex_unlock(&in_use);
}

void gl_check(const char *doing)
{
    GLenum error = glGetError();
    if (error == GL_NO_ERROR)
        return;
    gl_release();
    if (error == GL_OUT_OF_MEMORY)
        fail("OpenGL ran out of memory while %s", doing);
    fail("OpenGL gave error 0x%04x while %s", error, doing);
}

int gl_largest_side(void)
{
    return largest_side;
}

bool gl_is_software(void)
{
    return is_software;
}
