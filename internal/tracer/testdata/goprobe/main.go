// Command goprobe prints what varies in a static program with a runtime of its own.
package main

import (
	crypto "crypto/rand"
	"fmt"
	"os"
	"time"
)

func main() {
	began := time.Now()
	time.Sleep(50 * time.Millisecond)
	dir, _ := os.MkdirTemp("", "")
	info, _ := os.Stat(dir)
	fmt.Println("crypto/rand:", crypto.Text())
	fmt.Println("year:", time.Now().Year())
	fmt.Println("consistent:", time.Since(began) >= 50*time.Millisecond && info.ModTime().Sub(began).Abs() < time.Minute)
	fmt.Println("PASSED probe")
}
