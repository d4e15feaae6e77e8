# Compares random sequences of calls with a model of the device.
cuseam_add_suite(model model.c)
add_test(NAME model-host COMMAND test-model)
cuseam_add_test_on_fake(model-fake 13.0 "" test-model)
cuseam_add_test_on_fake(model-fake-deferred 13.0 defer test-model)
cuseam_add_test_on_fake(model-fake-12.0 12.0 defer,no_pools test-model)
