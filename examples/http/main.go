// Http is an ordinary web server that knows nothing of perfkit. GET /thumbnail?width=64 draws a PNG that wide.
package main

import (
	"cmp"
	"image"
	"image/png"
	"log"
	"net/http"
	"os"
	"strconv"
)

func main() {
	http.HandleFunc("GET /thumbnail", thumbnail)
	http.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "8080"), nil))
}

func thumbnail(w http.ResponseWriter, r *http.Request) {
	width, err := strconv.Atoi(r.FormValue("width"))
	if err != nil || width < 1 || width > 4096 {
		http.Error(w, "width must be from 1 to 4096", http.StatusBadRequest)
		return
	}
	picture := image.NewGray(image.Rect(0, 0, width, width))
	for i := range picture.Pix {
		picture.Pix[i] = uint8((i % width) ^ (i / width))
	}
	w.Header().Set("Content-Type", "image/png")
	_ = png.Encode(w, picture) // it fails only if the client has left
}
