package main

func init() {
	optionFlags["SizeKeys"] = "size-key"
	optionFlags["Function"] = "name"
}
