// An add-on that runs tenantRule() in a second isolate on the caller's thread, as isolated-vm does.
#include <node.h>

using namespace v8;

static Isolate *tenant;
static Persistent<Context> tenant_context;

static void evaluate(const FunctionCallbackInfo<Value> &call)
{
	String::Utf8Value source(call.GetIsolate(), call[0]);
	Locker locker(tenant);
	Isolate::Scope entered(tenant);
	HandleScope handles(tenant);

	if (tenant_context.IsEmpty())
		tenant_context.Reset(tenant, Context::New(tenant));
	Local<Context> context = tenant_context.Get(tenant);
	Context::Scope in_context(context);
	Local<String> text = String::NewFromUtf8(tenant, *source).ToLocalChecked();
	Script::Compile(context, text).ToLocalChecked()->Run(context).ToLocalChecked();
}

NODE_MODULE_INIT()
{
	node::Environment *node = node::GetCurrentEnvironment(context);

	tenant = node::NewIsolate(node::CreateArrayBufferAllocator(),
				  node::GetCurrentEventLoop(context->GetIsolate()),
				  node::GetMultiIsolatePlatform(node));
	NODE_SET_METHOD(exports, "evaluate", evaluate);
}
