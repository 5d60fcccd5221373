// An addon with an isolate of its own, in which run(SOURCE) runs a script on the caller's thread.
#include <node.h>
#include <uv.h>

namespace
{

v8::Isolate *tenant;
v8::Eternal<v8::Context> world;

void run(const v8::FunctionCallbackInfo<v8::Value> &call)
{
	v8::String::Utf8Value source(call.GetIsolate(), call[0]);

	if (!tenant) {
		auto *host = node::GetCurrentEnvironment(call.GetIsolate()->GetCurrentContext());

		tenant = node::NewIsolate(node::CreateArrayBufferAllocator(), uv_default_loop(),
					  node::GetMultiIsolatePlatform(host));
	}
	v8::Locker locker(tenant);
	v8::Isolate::Scope entered(tenant);
	v8::HandleScope handles(tenant);

	if (world.IsEmpty())
		world.Set(tenant, v8::Context::New(tenant));
	v8::Local<v8::Context> here = world.Get(tenant);
	v8::Context::Scope in_context(here);

	v8::Script::Compile(here, v8::String::NewFromUtf8(tenant, *source).ToLocalChecked())
		.ToLocalChecked()
		->Run(here)
		.ToLocalChecked();
}

} // namespace

NODE_MODULE_INIT()
{
	NODE_SET_METHOD(exports, "run", run);
}
